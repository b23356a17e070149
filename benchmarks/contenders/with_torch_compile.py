"""PyTorch as in with_pytorch.py, with the model and its loss compiled. It needs a C++ compiler."""

from functools import partial

import torch

from contenders import with_pytorch

# Freezing lets the compiler pack the weights and fuse each activation into its layer.
train = partial(with_pytorch.train, prepare=partial(torch.compile, dynamic=False))
predict = partial(
    with_pytorch.predict, prepare=partial(torch.compile, dynamic=False, options={"freezing": True})
)

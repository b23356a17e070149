"""What `inkdigit train` does, as a whole PyTorch script: load, train, score and save."""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

MNIST = Path(__file__).parents[1] / "src/inkdigit/data/mnist"
BATCH, PEAK_RATE = 96, 0.008


def load(split):
    def read(name, header):
        content = gzip.decompress((MNIST / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(content, np.uint8, offset=header))

    images = read("images-idx3", 16).view(-1, 1, 28, 28).float().div_(80).sub_(0.42)
    return images, read("labels-idx1", 8).long()


(x, y), (test_x, test_y) = load("train"), load("t10k")
model = nn.Sequential(
    *(nn.Conv2d(1, 16, 5), nn.MaxPool2d(2), nn.ReLU(inplace=True)),
    *(nn.Conv2d(16, 32, 3), nn.MaxPool2d(2), nn.ReLU(inplace=True)),
    *(nn.Flatten(), nn.Linear(800, 128), nn.ReLU(inplace=True), nn.Linear(128, 10)),
).to(memory_format=torch.channels_last)
optimiser = torch.optim.Adam(model.parameters(), betas=(0.7, 0.9), fused=True)
precision = torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())

batches = torch.randperm(len(x)).split(BATCH)
for step, rows in enumerate(batches):
    done = (step + 0.5) / len(batches)
    optimiser.param_groups[0]["lr"] = PEAK_RATE * min(done / 0.1, (1 - done) / 0.9)
    with precision:
        loss = nn.functional.cross_entropy(model(x[rows]), y[rows], label_smoothing=0.1)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

with torch.inference_mode():
    labels = torch.cat([model(batch).argmax(1) for batch in test_x.split(250)])
torch.save(model.state_dict(), sys.argv[1])
print(json.dumps({"test_accuracy": (labels == test_y).double().mean().item()}))

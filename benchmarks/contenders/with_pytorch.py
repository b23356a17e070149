"""PyTorch: data in memory, channels-last, fused Adam, and the better of float32 and bfloat16."""

import timeit
from copy import deepcopy

import torch
from torch.nn.functional import cross_entropy

from contenders import PRECISIONS, rates, scaled
from inkdigit import nn

HAS_BFLOAT16 = "bfloat16" in PRECISIONS and torch.ops.mkldnn._is_mkldnn_bf16_supported()
HALVES = [False, True] if HAS_BFLOAT16 else [False]


class Flatten(torch.nn.Module):
    def forward(self, x):
        return x.permute(0, 2, 3, 1).flatten(1)  # a free view of channels-last memory


def translate(layer, shape):
    match layer:
        case nn.Dense():
            module = torch.nn.Linear(shape[0], layer.units, bias=bool(layer.biases))
            weights = layer.weights.value.T
        case nn.Convolution():
            sizes = shape[-1], layer.channels, layer.size, layer.stride, layer.padding
            module = torch.nn.Conv2d(*sizes, bias=bool(layer.biases))
            weights = layer.weights.value.transpose(3, 2, 0, 1)
        case nn.MaxPool():
            return torch.nn.MaxPool2d(layer.size)
        case nn.BatchNorm():
            return (torch.nn.BatchNorm2d if len(shape) == 3 else torch.nn.BatchNorm1d)(shape[-1])
        case nn.ReLU():
            return torch.nn.ReLU(inplace=True)
        case nn.Dropout():
            return torch.nn.Dropout(layer.share)
        case nn.Flatten():
            return Flatten()
    module.weight.data.copy_(torch.tensor(weights))
    if layer.biases:
        module.bias.data.copy_(torch.tensor(layer.biases.value))
    return module


def build(network, threads):
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    modules = map(translate, network.layers[1:], network.shapes[1:])
    return torch.nn.Sequential(*modules).to(memory_format=torch.channels_last)


def labels_of(model, x, batch=250, half=False):
    with torch.inference_mode(), torch.autocast("cpu", enabled=half):
        return torch.cat([model(b.permute(0, 3, 1, 2)).argmax(1) for b in x.split(batch)]).numpy()


def fastest(run, choices):
    return min(choices, key=lambda c: min(timeit.repeat(lambda: run(*c), number=1, repeat=2)))


def train(network, settings, examples, threads, prepare=lambda function: function):
    model, adam = build(network, threads), settings.optimiser
    untrained = deepcopy(model.state_dict())
    x = torch.from_numpy(scaled(network, examples.inputs))
    y = torch.from_numpy(examples.labels).long()
    schedule = rates(settings, len(x)).tolist()

    @prepare
    def loss(images, labels, half):
        with torch.autocast("cpu", enabled=half):
            logits = model(images.permute(0, 3, 1, 2))
        return cross_entropy(logits.float(), labels, label_smoothing=network.loss.smoothing)

    def fit(half, steps):
        model.train().load_state_dict(untrained)
        optimiser = torch.optim.AdamW(
            model.parameters(),
            betas=(adam.beta1, adam.beta2),
            weight_decay=adam.weight_decay,
            fused=True,
        )
        batches = torch.randperm(len(x)).split(settings.batch_size)
        for rows, rate in zip(batches, schedule[:steps], strict=False):
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad()
            loss(x.index_select(0, rows), y[rows], half).backward()
            optimiser.step()
        return lambda images: labels_of(model.eval(), torch.from_numpy(scaled(network, images)))

    half, _ = fastest(fit, [(half, 4) for half in HALVES])
    return lambda: fit(half, len(schedule))


def predict(network, settings, examples, threads, prepare=lambda function: function):
    model = prepare(build(network, threads).eval())
    x = torch.from_numpy(scaled(network, examples.inputs))
    choices = [(model, x, batch, half) for batch in (100, 250) for half in HALVES]
    best = fastest(labels_of, choices)
    return lambda: labels_of(*best)

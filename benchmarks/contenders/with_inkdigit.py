from copy import deepcopy

from inkdigit.models import Model
from inkdigit.training import Trainer


def labeller(network, threads):
    model = Model(network, tuple(range(network.output_shape[0])))
    return lambda images: model.probabilities(images, threads).argmax(axis=1)


def train(network, settings, examples, threads):
    def job(examples=examples):
        fresh = deepcopy(network)
        Trainer(fresh, settings, threads=threads, warns=False).fit(examples)
        return labeller(fresh, threads)

    job(examples[: 4 * settings.batch_size])
    return job


def predict(network, settings, examples, threads):
    label = labeller(network, threads)
    label(examples.inputs)
    return lambda: label(examples.inputs)

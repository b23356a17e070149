"""Weights kept aside during a run, to be put back at its end."""

from math import inf

import numpy as np

from inkdigit import nn


class Snapshot:
    def __init__(self, network: nn.Network) -> None:
        self.network = network
        self.parameters = np.zeros(network.parameters.shape, network.parameters.dtype)
        self.statistics = np.zeros(network.statistics.shape, network.statistics.dtype)

    @staticmethod
    def of(network: nn.Network) -> "Snapshot":
        snapshot = Snapshot(network)
        snapshot.take()
        return snapshot

    def take(self) -> None:
        self.parameters[:], self.statistics[:] = self.network.parameters, self.network.statistics

    def restore(self) -> None:
        self.network.parameters[:], self.network.statistics[:] = self.parameters, self.statistics


class BestWeights(Snapshot):
    """The weights with the lowest hold-out loss so far."""

    loss = inf
    epoch = 0

    def consider(self, loss: float, epoch: int) -> None:
        if loss < self.loss:
            self.loss, self.epoch = loss, epoch
            self.take()


class AverageWeights(Snapshot):
    """The mean over many steps, which lies nearer the middle of a valley than any one of them."""

    count = 0

    def include(self) -> None:
        self.count += 1
        self.parameters += (self.network.parameters - self.parameters) / self.count
        self.statistics += (self.network.statistics - self.statistics) / self.count

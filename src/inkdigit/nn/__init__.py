"""The mathematics, in plain NumPy and in any float type.

This package is both the textbook and the specification: `inkdigit.kernels` is tested equal to it.
"""

from inkdigit.nn.activations import ReLU, ScaledTanh, Sigmoid, Tanh
from inkdigit.nn.convolution import Convolution, MaxPool
from inkdigit.nn.gradient_check import (
    GradientCheck,
    check_gradients,
    check_layer,
    check_loss,
    check_network,
)
from inkdigit.nn.initialisers import FanIn, Fill, Gaussian, He, Initialiser, Uniform
from inkdigit.nn.layer import Array, Backward, Layer, Parameter, Shape, Statistic
from inkdigit.nn.layers import BatchNorm, Clip, Dense, Dropout, Flatten, Rescale
from inkdigit.nn.losses import (
    BinaryCrossEntropy,
    Loss,
    SigmoidCrossEntropy,
    SoftmaxCrossEntropy,
    SquaredError,
)
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import LBFGS, SGD, Adam, ConjugateGradients, Minimiser, Muon, Optimiser
from inkdigit.nn.schedules import Annealing, Constant, InverseSqrt, OneCycle, Schedule
from inkdigit.nn.segmentation import PixelCrossEntropy, Residual, Upsample
from inkdigit.nn.sequences import CTC, Frames

__all__ = [
    "CTC",
    "LBFGS",
    "SGD",
    "Adam",
    "Annealing",
    "Array",
    "Backward",
    "BatchNorm",
    "BinaryCrossEntropy",
    "Clip",
    "ConjugateGradients",
    "Constant",
    "Convolution",
    "Dense",
    "Dropout",
    "FanIn",
    "Fill",
    "Flatten",
    "Frames",
    "Gaussian",
    "GradientCheck",
    "He",
    "Initialiser",
    "InverseSqrt",
    "Layer",
    "Loss",
    "MaxPool",
    "Minimiser",
    "Muon",
    "Network",
    "OneCycle",
    "Optimiser",
    "Parameter",
    "PixelCrossEntropy",
    "ReLU",
    "Rescale",
    "Residual",
    "ScaledTanh",
    "Schedule",
    "Shape",
    "Sigmoid",
    "SigmoidCrossEntropy",
    "SoftmaxCrossEntropy",
    "SquaredError",
    "Statistic",
    "Tanh",
    "Uniform",
    "Upsample",
    "check_gradients",
    "check_layer",
    "check_loss",
    "check_network",
]

"""scikit-learn's MLPClassifier, in float32."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from contenders import scaled
from inkdigit import nn


def train(network, settings, examples, threads):
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(threads)
    hidden = [layer.units for layer in network.layers if isinstance(layer, nn.Dense)][:-1]

    def rows_of(images):
        return scaled(network, images).reshape(len(images), -1)

    x = rows_of(examples.inputs)

    def job():
        options = {"batch_size": settings.batch_size, "learning_rate_init": settings.rate}
        model = MLPClassifier(hidden, alpha=0, max_iter=1, **options).fit(x, examples.labels)
        return lambda images: model.predict(rows_of(images))

    return job

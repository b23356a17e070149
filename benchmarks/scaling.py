"""Classifier beside MLPClassifier, both at their defaults, on tables of several kinds.

python benchmarks/scaling.py
"""

import sysconfig
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import FunctionTransformer

from inkdigit import Classifier, data

SEEDS = 3
PACKAGES = "asyncio", "email", "logging", "multiprocessing", "xml"


def passages():
    """Short texts that every Python has: runs of source lines, labelled by their package."""
    texts, labels = [], []
    for package in PACKAGES:
        files = sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py"))
        lines = [line for f in files for line in f.read_text("utf-8").splitlines() if line.strip()]
        for start in np.linspace(0, len(lines) - 5, 300).astype(int):
            texts.append(" ".join(lines[start : start + 5]))
            labels.append(package)
    return texts, labels


def problems():
    few = data.mnist().train[:2000]
    mnist = few.inputs.reshape(2000, -1) / 255, few.labels
    digits, raw = datasets.load_digits(return_X_y=True), FunctionTransformer()
    yield "PCA of 8x8 digits, all 64", digits, PCA()
    yield "PCA of MNIST, 50", mnist, PCA(50, random_state=0)
    yield "PCA of MNIST, 300", mnist, PCA(300, random_state=0)
    texts, labels = passages()
    yield "TF-IDF of short texts", (texts, labels), TfidfVectorizer(max_features=1500)
    words = TfidfVectorizer().fit_transform(texts)
    yield "The same, reduced to 200", (words, labels), TruncatedSVD(200, random_state=0)
    yield "Wine, raw", datasets.load_wine(return_X_y=True), raw
    yield "Breast cancer, raw", datasets.load_breast_cancer(return_X_y=True), raw
    X, y = datasets.make_classification(1000, 20, n_informative=10, random_state=0)
    yield "Columns scaled by 0.001 to 1,000", (X * np.logspace(-3, 3, 20), y), raw


def main():
    warnings.simplefilter("ignore")
    print("| Table | Classifier | MLPClassifier |\n|---|---|---|")
    for name, (X, y), step in problems():
        scores = []
        for seed in range(SEEDS):
            seen, unseen, y_seen, y_unseen = train_test_split(X, y, random_state=seed, stratify=y)
            seen, unseen = step.fit_transform(seen), step.transform(unseen)
            fitted = [
                kind(random_state=seed).fit(seen, y_seen) for kind in (Classifier, MLPClassifier)
            ]
            scores.append([model.score(unseen, y_unseen) for model in fitted])
        print("| {} | {:.1%} | {:.1%} |".format(name, *np.mean(scores, axis=0)), flush=True)


if __name__ == "__main__":
    main()

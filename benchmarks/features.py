"""Times each feature, through each way of calling it, beside what people would use instead.

    python benchmarks/features.py [WORD ...] [--seed N]

Words choose rows by their titles. Every input is made afresh from the seed, in a small and a large
size. A time is the best of a few warm runs, and a command's includes its start.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import peer_scripts
import sheets
import web
from form_generator import write_stack
from PIL import Image
from scipy import sparse
from scipy.io import arff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
from sklearn.neural_network import MLPClassifier

import inkdigit
from inkdigit import Classifier, data, models, training

MOST_RUNS, ENOUGH_SECONDS = 50, 0.5  # of one job, after which its best time stands
SETTLE = 0.05  # seconds for the other side's threads to stop spinning
COLUMNS, CLASSES = 60, 5
ROWS = 400, 100_000
FEWER_ROWS = 400, 10_000  # for what takes a second even so
PICTURES = 10, 2000
PAGES = 1, 4
FEATURES = {}


def feature(title, peer, sizes):
    """A feature takes the inputs and a size, and gives two jobs: ours and the peer's."""
    return lambda jobs: FEATURES.setdefault((title, peer, sizes), jobs)


class Inputs:
    def __init__(self, folder, seed, exits):
        self.folder, self.seed, self.exits = folder, seed, exits
        for name in "arrays", "table", "pictures", "pages", "trained", "digit_models", "client":
            setattr(self, name, cache(getattr(self, name)))

    def arrays(self, rows, classes=CLASSES):
        shape = {"n_features": COLUMNS, "n_informative": 12, "n_classes": classes}
        X, y = make_classification(rows, **shape, random_state=self.seed)
        return X.round(3), y

    def table(self, rows, suffix="csv"):
        (X, y), path = self.arrays(rows), self.folder / f"{rows}.{suffix}"
        frame = pd.DataFrame(X).add_prefix("x").assign(label=y)
        if suffix == "svm":
            dump_svmlight_file(X * (X > 1), y, str(path))
        elif suffix == "arff":
            head = "".join(f"@attribute {name} numeric\n" for name in frame)
            path.write_text(f"@relation r\n{head}@data\n{frame.to_csv(header=False, index=False)}")
        else:
            getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
        return path

    def pictures(self, count):
        """Digits as a scanner gives them, dark on light, in a folder for each class."""
        test, folder = data.mnist().test, self.folder / f"pictures-{count}"
        for row in np.random.default_rng(self.seed).choice(len(test), count, replace=False):
            (path := folder / str(test.labels[row]) / f"{row}.png").parent.mkdir(
                parents=True, exist_ok=True
            )
            Image.fromarray(255 - test.inputs[row, ..., 0]).resize((90, 90)).save(path)
        return folder

    def pages(self, count):
        rng, folder = np.random.default_rng(self.seed), self.folder / f"pages-{count}"
        folder.mkdir()
        for number in range(count):
            page, _ = sheets.table_sheet(sheets.STYLES[0], rng)
            Image.fromarray(sheets.photograph(page, rng)).save(folder / f"{number}.jpg")
        return folder

    def trained(self):
        """Our model's file and the peer's, for the tables."""
        ours, theirs = self.folder / "table.safetensors", self.folder / "table.joblib"
        command("train", "--data", self.table(ROWS[0]), "--out", ours)()
        script("train", self.table(ROWS[0]), theirs)()
        return ours, theirs

    def digit_models(self):
        ours, theirs = self.folder / "digits.safetensors", self.folder / "digits.joblib"
        digits = data.mnist()
        models.save(training.train(digits, training.PRESETS["cnn"])[0], ours)
        X, y = digits.train.inputs[:2000].reshape(2000, -1), digits.train.labels[:2000]
        joblib.dump(MLPClassifier(max_iter=3).fit(X, y), theirs)
        return ours, theirs

    def client(self):
        return self.exits.enter_context(web.connect(self.exits.enter_context(web.serving())))


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True)


command, script = partial(python, "-m", "inkdigit"), partial(python, peer_scripts.__file__)


@feature("`--help`", "An empty Typer program", (1,))
def start(inputs, _):
    return command("--help"), script("start", "--help")


@feature("`inspect`, a table", "pandas", ROWS)
def inspect(inputs, rows):
    return command("inspect", inputs.table(rows)), script("inspect", inputs.table(rows))


@feature("`train`, a table", "scikit-learn", ROWS)
def train(inputs, rows):
    table, out = inputs.table(rows), inputs.folder / "trained"
    ours = command("train", "--data", table, "--epochs", 10, "--out", out, "--overwrite")
    return ours, script("train", table, out.with_suffix(".joblib"))


@feature("`evaluate`, a table", "scikit-learn", ROWS)
def evaluate(inputs, rows):
    (ours, theirs), table = inputs.trained(), inputs.table(rows)
    return command("evaluate", ours, "--data", table), script("evaluate", theirs, table)


@feature("`predict`, a table", "scikit-learn", ROWS)
def predict(inputs, rows):
    (ours, theirs), table, out = inputs.trained(), inputs.table(rows), inputs.folder / "out.csv"
    ours = command("predict", ours, table, "--out", out, "--overwrite")
    return ours, script("predict", theirs, table, out)


@feature("`predict`, pictures", "Pillow, scikit-learn", PICTURES)
def classify(inputs, count):
    (ours, theirs), folder = inputs.digit_models(), inputs.pictures(count)
    return command("predict", ours, folder), script("classify", theirs, folder)


@feature("`read`, pages", "RapidOCR", PAGES)
def read(inputs, count):
    folder, out = inputs.pages(count), inputs.folder / "pages.xlsx"
    return command("read", folder, "--table", "--out", out, "--overwrite"), script("read", folder)


@feature("`read --form`, sheets", "RapidOCR", PAGES)
def read_form(inputs, count):
    stack = write_stack(inputs.folder / f"forms-{count}", inputs.seed, count)
    options = "--form", stack / "form.toml", "--out", stack / "forms.xlsx", "--overwrite"
    return command("read", stack / "sheets", *options), script("read", stack / "sheets")


@feature("`form`, sheets", "RapidOCR", PAGES)
def form(inputs, count):
    folder = write_stack(inputs.folder / f"stack-{count}", inputs.seed, count) / "sheets"
    out = folder.with_name("proposed.toml")
    return command("form", folder, "--out", out, "--overwrite"), script("read", folder)


def loading(suffix, load):
    return lambda inputs, rows: [partial(f, inputs.table(rows, suffix)) for f in (data.load, load)]


feature("`data.load`, CSV", "pandas", ROWS)(loading("csv", pd.read_csv))
feature("`data.load`, Parquet", "pandas", ROWS)(loading("parquet", pd.read_parquet))
feature("`data.load`, Excel", "pandas", (400, 4000))(loading("xlsx", pd.read_excel))
feature("`data.load`, ARFF", "SciPy", FEWER_ROWS)(loading("arff", arff.loadarff))
feature("`data.load`, LIBSVM", "scikit-learn", ROWS)(loading("svm", load_svmlight_file))


@feature("`data.load`, pictures", "Pillow", PICTURES)
def load_pictures(inputs, count):
    folder = inputs.pictures(count)
    return partial(data.load, folder), lambda: peer_scripts.pixels(folder.rglob("*.png"))


@feature("`Model.predict`, rows", "scikit-learn", (1, ROWS[1]))
def model_predict(inputs, rows):
    ours, theirs = inputs.trained()
    frame = pd.read_csv(inputs.table(ROWS[1]), nrows=rows).drop(columns="label")
    return [partial(model.predict, frame) for model in (models.load(ours), joblib.load(theirs))]


@feature("`inkdigit.read`, pages", "RapidOCR", PAGES)
def read_in_python(inputs, count):
    paths, readers = sorted(inputs.pages(count).iterdir()), (inkdigit.read, peer_scripts.ocr())
    return [lambda read=read: list(map(read, paths)) for read in readers]


def estimators(**settings):
    return [kind(max_iter=10, random_state=0, **settings) for kind in (Classifier, MLPClassifier)]


def fitting(classes=CLASSES, **settings):
    def jobs(inputs, rows):
        return [partial(each.fit, *inputs.arrays(rows, classes)) for each in estimators(**settings)]

    return jobs


feature("`Classifier.fit`", "MLPClassifier", ROWS)(fitting())
feature("`Classifier.fit`, two classes", "MLPClassifier", ROWS)(fitting(2))
feature("`Classifier.fit`, L-BFGS", "MLPClassifier", FEWER_ROWS)(fitting(solver="lbfgs"))


@feature("`Classifier.fit`, sparse", "MLPClassifier", (400, 4000))
def fit_sparse(inputs, rows):
    X = sparse.random_array((rows, 10_000), density=0.003, format="csr", rng=inputs.seed)
    return [partial(each.fit, X, inputs.arrays(rows)[1]) for each in estimators()]


@feature("`Classifier.partial_fit`", "MLPClassifier", (32, FEWER_ROWS[1]))
def partial_fit(inputs, rows):
    X, y = (array[:rows] for array in inputs.arrays(FEWER_ROWS[1]))
    return [partial(each.partial_fit, X, y, classes=range(CLASSES)) for each in estimators()]


@feature("`Classifier.predict`", "MLPClassifier", (1, ROWS[1]))
def estimator_predict(inputs, rows):
    fitted = [each.fit(*inputs.arrays(FEWER_ROWS[1])) for each in estimators()]
    return [partial(each.predict, inputs.arrays(ROWS[1])[0][:rows]) for each in fitted]


@feature("Web, a stroke", "Sending a small file", (1,))
def draw(inputs, _):
    rng = np.random.default_rng(inputs.seed)
    return [partial(job, inputs.client(), rng) for job in (web.stroke, web.small_file)]


@feature("Web, epochs of `mlp`", "The command", (1, 10))
def train_in_browser(inputs, epochs):
    def run(client=inputs.client()):  # noqa: B008
        client.post("api/runs", json={"name": "mlp", "epochs": epochs}).raise_for_status()
        while (state := client.get("api/runs").json()[-1]["state"]) == "running":
            time.sleep(0.02)
        if state != "finished":
            sys.exit(f"the run ended as {state}")

    options = "--epochs", epochs, "--out", inputs.folder / "trained", "--overwrite"
    return run, command("train", "--model", "mlp", *options)


@feature("Web, pages", "RapidOCR", PAGES)
def read_in_browser(inputs, count):
    def upload(path):
        address = f"api/setups/default/file?name={path.name}"
        inputs.client().post(address, content=path.read_bytes()).raise_for_status()

    paths = sorted(inputs.pages(count).iterdir())
    return [lambda read=read: list(map(read, paths)) for read in (upload, peer_scripts.ocr())]


def seconds(job):
    """The first run may compile, so it counts only if another is slower."""
    time.sleep(SETTLE)
    times = []
    while len(times) < MOST_RUNS and (len(times) < 2 or sum(times[1:]) < ENOUGH_SECONDS):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def cell(size, ours, theirs):
    shown = f"{ours:.2f} s" if ours >= 0.1 else f"{1000 * ours:.2g} ms"
    return f"{size:,} | {shown} | {theirs / ours:.2g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", metavar="WORD", help="such as Classifier or data.load")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    warnings.simplefilter("ignore")  # ten epochs do not converge
    print(
        "| Feature | Peer | Small | Time | Lead | Large | Time | Lead |", "|---" * 8 + "|", sep="\n"
    )
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        inputs = Inputs(Path(folder), options.seed, exits)
        for (title, peer, sizes), jobs in FEATURES.items():
            if not options.words or any(word in title for word in options.words):
                # The large input comes first, as the reader loads its kernels only for a long job.
                cells = [cell(n, *map(seconds, jobs(inputs, n))) for n in sizes[::-1]][::-1]
                print(f"| {title} | {peer} | {' | '.join([*cells, ' | | '][:2])} |", flush=True)


if __name__ == "__main__":
    main()

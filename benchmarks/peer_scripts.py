"""What someone would write in place of each command: `python peer_scripts.py NAME PATH...`

Each imports only what it needs, since features.py times the whole process.
"""

import sys
from pathlib import Path


def start():
    import typer

    typer.run(lambda name: None)


def inspect(table):
    import pandas as pd

    print(pd.read_csv(table).describe())


def train(table, out):
    """The mlp preset's network, batches and epochs, with a fifth held out."""
    import joblib
    import pandas as pd
    from sklearn.model_selection import train_test_split
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X = pd.read_csv(table)
    X, X_test, y, y_test = train_test_split(X.drop(columns="label"), X["label"], test_size=0.2)
    network = MLPClassifier((128,), batch_size=128, max_iter=10)
    model = make_pipeline(StandardScaler(), network).fit(X, y)
    print(model.score(X_test, y_test))
    joblib.dump(model, out)


def evaluate(model, table):
    import joblib
    import pandas as pd
    from sklearn.metrics import classification_report

    X = pd.read_csv(table)
    print(classification_report(X.pop("label"), joblib.load(model).predict(X)))


def predict(model, table, out):
    import joblib
    import pandas as pd

    labels = joblib.load(model).predict(pd.read_csv(table).drop(columns="label"))
    pd.DataFrame({"Label": labels}).to_csv(out)


def pixels(paths):
    import numpy as np
    from PIL import Image

    return np.array([Image.open(path).convert("L").resize((28, 28)) for path in paths])


def classify(model, folder):
    import joblib

    images = pixels(sorted(Path(folder).rglob("*.png")))
    print(*joblib.load(model).predict(255 - images.reshape(len(images), -1)))


def ocr():
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})
    return lambda path: engine(str(path)).txts


def read(folder):
    print(*map(ocr(), sorted(Path(folder).glob("*.jpg"))))


if __name__ == "__main__":
    globals()[sys.argv.pop(1)](*(each for each in sys.argv[1:] if each != "--help"))

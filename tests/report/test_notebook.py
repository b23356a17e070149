import re
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

from inkdigit import nn
from inkdigit.data import Dataset, Examples
from inkdigit.report.networks import layer_table

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_notebook_runs_and_shows_its_results():
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.output_type == "stream"]
    shown = "".join(o.data.get("text/html", o.data["text/plain"]) for o in outputs)
    for figure in "samples", "curves", "confusion", "mistakes", "comparison":
        assert f'alt="{figure}"' in shown
    for text in "11,738", '<progress value="1.000">', "([7], array":
        assert text in shown


def test_the_lesson_runs_and_shows_what_its_text_says():
    notebook = nbformat.read(EXAMPLES / "backpropagation.ipynb", 4)
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = "".join(o.data["text/html"] for o in outputs if "data" in o)
    assert pages.count("<svg") == 10
    assert "<b>0.0833</b>" in pages
    printed = "".join(o.text for o in outputs if o.output_type == "stream")
    assert "measures 0.0833" in printed
    assert re.search(r"WRONG Swish.*\n.*the input is wrong.*\nok +Swish", printed)
    assert float(re.search(r"Test accuracy: ([\d.]+)", printed)[1]) > 95
    assert "The answer is 7, and the label is 7." in printed


def test_the_layer_table_counts_nested_layers_and_no_statistics():
    layers = [nn.Dense(4), nn.Residual((nn.Dense(4), nn.BatchNorm()))]
    rows = layer_table(nn.Network(layers, (2,))).rows
    assert [row[2] for row in rows] == ["", "12", "", "20", "8", "40"]


def test_names_stay_text():
    examples = Examples(np.eye(2), np.arange(2))
    html = Dataset("<b>", ("<i>", "x"), examples, features=("<u>", "y"))._repr_html_()
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in "biu")

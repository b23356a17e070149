from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from inkdigit import models, nn
from inkdigit.data import InputSpec
from inkdigit.data.images.spec import Strokes
from inkdigit.reading.recognition.recogniser import SHIPPED as RECOGNISER
from inkdigit.training import PRESETS
from inkdigit.web import drawing, views
from inkdigit.web.library import SHIPPED


def arc(x, y, wide, tall, start, end):
    angles = np.radians(np.linspace(start, end, 20))
    return np.c_[x + wide * np.cos(angles), y + tall * np.sin(angles)].tolist()


DIGITS = [
    [arc(0.5, 0.5, 0.25, 0.38, -90, -450)],
    [[(0.52, 0.1), (0.48, 0.9)]],
    [[*arc(0.5, 0.33, 0.22, 0.2, -170, 40), (0.25, 0.88), (0.8, 0.88)]],
    [arc(0.48, 0.3, 0.2, 0.18, -150, 90) + arc(0.48, 0.68, 0.24, 0.2, -90, 150)],
    [[(0.35, 0.1), (0.25, 0.55), (0.8, 0.55)], [(0.65, 0.15), (0.62, 0.9)]],
    [[(0.75, 0.12), (0.35, 0.12), *arc(0.47, 0.66, 0.25, 0.22, -130, 150)]],
    [arc(0.65, 0.62, 0.35, 0.5, -95, -185) + arc(0.5, 0.7, 0.2, 0.19, 180, -180)],
    [[(0.25, 0.15), (0.75, 0.15), (0.42, 0.9)]],
    [arc(0.5, 0.3, 0.18, 0.18, 0, 360), arc(0.5, 0.69, 0.22, 0.21, 0, 360)],
    [[*arc(0.48, 0.32, 0.2, 0.19, 0, -360), (0.62, 0.9)]],
]


def best(answer):
    return max(answer["classes"], key=lambda each: each["probability"])["name"]


def values(tiles):
    levels = np.frombuffer(b64decode(tiles["levels"]), np.int8)
    return levels.reshape(tiles["shape"]) / 127 * tiles["limit"]


def assert_shows(tiles, expected):
    np.testing.assert_allclose(values(tiles), expected, atol=tiles["limit"] / 250)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.15, 0.8)])
def test_each_digit_is_known_at_any_size_and_place(scale, shift):
    model = models.load(SHIPPED)
    drawings = [[(np.array(s) * scale + shift).tolist() for s in strokes] for strokes in DIGITS]
    assert "".join(best(drawing.answer(model, strokes)) for strokes in drawings) == "0123456789"


@given(st.lists(st.lists(st.tuples(*[st.floats(0, 1)] * 2), min_size=1), min_size=1, max_size=4))
@example([[(0.0, 0.0)], [(1.0, 0.0)]])
def test_any_scribble_is_seen_on_the_models_background(strokes):
    def seen(background):
        record = models.TrainingRecord(inputs=InputSpec((16, 20, 1), background, strokes=None))
        model = models.Model(nn.Network([nn.Flatten(), nn.Dense(2)], (16, 20, 1)), (0, 1), record)
        return values(drawing.answer(model, strokes)["picture"])

    dark = seen("dark")
    assert dark.shape == (1, 16, 20)
    assert dark.min() == 0
    assert (dark.max() > 100) == (np.ptp(np.concatenate(strokes), axis=0).max() >= 0.05)
    np.testing.assert_allclose(seen("light"), 255 - dark, atol=3)


@pytest.mark.parametrize(
    "strokes", [[], [[(0.5, 0.5)]], [[(0.5, 0.5), (0.51, 0.52)]], [[(0.2, 0.2)], [(0.7, 0.8)]]]
)
def test_dots_are_no_digit(strokes):
    assert drawing.answer(models.load(SHIPPED), strokes)["is_blank"]


def test_a_drawing_gets_the_pen_of_the_models_own_data(seven):
    def ink(pen):
        record = models.TrainingRecord(inputs=InputSpec((28, 28, 1), strokes=Strokes(pen)))
        model = replace(models.load(SHIPPED), training=record)
        return values(drawing.answer(model, seven)["picture"]).sum()

    assert ink(0.2) > 1.5 * ink(0.1)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_answer_is_predicts_own_and_every_unit_has_weights(preset, digits, seven):
    model = models.Model(PRESETS[preset].network(digits.train, 10), digits.classes)
    answer = drawing.answer(model, seven)
    (predicted,) = model.probabilities(drawing.picture_of(seven, model.input_spec), 1)
    shown = [each["probability"] for each in answer["classes"]]
    np.testing.assert_allclose(shown, predicted, rtol=1e-4)
    for index, layer in enumerate(answer["layers"]):
        assert views.unit_weights(model, index, layer["units"] - 1)["limit"] > 0


def test_weights_and_activations_lie_as_the_pixels_do(seven):
    layers = [nn.Rescale(), nn.Dense(3), nn.Tanh(), nn.Dense(2)]
    model = models.Model(nn.Network(layers, (784,)), ("a", "b"))
    first, last = (model.network.layers[i].weights.value for i in (1, 3))
    assert_shows(views.unit_weights(model, 0, 2), first[:, 2].reshape(1, 28, 28))
    assert_shows(views.unit_weights(model, 1, 1), last[:, 1].reshape(3, 1, 1))
    hidden = np.tanh(
        model.as_seen(drawing.picture_of(seven, model.input_spec)).ravel() / 255 @ first
    )
    assert_shows(drawing.answer(model, seven)["layers"][0], hidden.reshape(3, 1, 1))


def test_a_model_comes_by_upload_or_on_the_command_line(serve, saved_model, seven):
    with serve(saved_model) as client:
        upload = client.post("api/models?name=<b>.x", content=SHIPPED.read_bytes()).json()["key"]
        names = client.get("api/models").json()
        assert [*names.values()] == [saved_model.name, "Built-in cnn", "<b>.x"]
        answers = {k: client.post(f"api/models/{k}/answer", json={"strokes": seven}) for k in names}
    assert best(answers[upload].json()) == "7"
    assert answers["file-1"].json()["classes"] != answers[upload].json()["classes"]


def test_a_model_that_cannot_see_a_drawing_is_refused_by_name(client, tmp_path):
    models.save(models.Model(nn.Network([nn.Dense(2)], (5,)), (0, 1)), table := tmp_path / "t")
    for content, cause in [
        (table.read_bytes(), "takes rows of 5 values"),
        (RECOGNISER.read_bytes(), "reads whole numbers"),
        (SHIPPED.read_bytes()[:5000], "is not a model file"),
    ]:
        error = client.post("api/models?name=mine", content=content).json()["error"]
        assert error.startswith(f"mine: {cause}")


@pytest.mark.parametrize(
    "strokes",
    ["[[]]", "[[[2, 0]]]", "[[[NaN, 0]]]", "[[[0]]]", "[", str([[[0, 0]] * 10_001])],
    ids=lambda strokes: strokes[:12],
)
def test_bad_strokes_get_a_message(client, strokes):
    body, headers = f'{{"strokes": {strokes}}}', {"Content-Type": "application/json"}
    answer = client.post("api/models/built-in/answer", content=body, headers=headers)
    assert answer.status_code == 400
    assert answer.json()["error"]

import pytest

from inkdigit.experiments import EXPERIMENTS

NAMES = list(EXPERIMENTS)


def test_with_no_name_it_lists_them(inkdigit):
    assert [line["experiment"] for line in inkdigit.json("reproduce")] == NAMES


def test_all_ends_with_one_table_and_saves_models_that_evaluate_opens(inkdigit):
    done = inkdigit("reproduce", "all", "--epochs", 2, "--train-examples", 300, "--out", "models")
    assert done.returncode == 0, done.stderr
    assert [line.split()[0] for line in done.stdout.strip().splitlines()[-len(NAMES) :]] == NAMES
    assert sorted(path.stem for path in (inkdigit.folder / "models").iterdir()) == sorted(NAMES)
    assert inkdigit.json("evaluate", "models/feedforward.safetensors")[0]["accuracy"] > 0.92


def test_json_and_a_report_that_is_not_replaced_unasked(inkdigit):
    command = "reproduce", "holdout-cg", "--epochs", 5, "--report", "deep/report"
    (line,) = inkdigit.json(*command)
    assert line["published"]["test_accuracy"] == 0.924
    assert line["measured"].keys() >= {"train_accuracy", "test_accuracy", "mnist_test_accuracy"}
    assert (inkdigit.folder / "deep/report/index.html").is_file()
    assert "--overwrite" in inkdigit.error(*command)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["backdrop"], "choose from one-vs-all"),
        (["feedforward", "--weights", "absent.mat"], "absent.mat"),
        (["online-sgd", "--threshold", "nan"], "--threshold must be above 0"),
        (["online-sgd", "--image", "7"], "CLASS:NUMBER"),
    ],
)
def test_bad_arguments_get_a_short_error(inkdigit, arguments, message):
    assert message in inkdigit.error("reproduce", *arguments)

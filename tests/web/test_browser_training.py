"""The Draw and Train tabs, in headless Chromium."""

import re

import pytest
from web_driving import download, drag, expect, press

from inkdigit import models
from inkdigit.experiments import backprop_by_hand


def test_draw_a_seven_and_look_inside(visit, seven):
    page = visit("draw")
    expect(page.locator("#certainty")).to_have_text("Nothing written")
    drag(page, "#pad", seven)
    expect(page.locator("#answer")).to_have_text("7")
    page.get_by_label("Layer 2, channel 3", exact=True).hover()
    expect(page.locator("#unit-title")).to_contain_text("Layer 2, channel 3")
    expect(page.locator("#unit-weights canvas")).to_have_count(16)
    expect(page.locator("#unit-legend")).to_contain_text("+")
    page.click("#clear-pad")
    expect(page.locator("#certainty")).to_have_text("Nothing written")

    page.focus("#pad")
    press(page, "Space", *["ArrowDown"] * 10, "Space")
    expect(page.locator("#answer")).to_have_text("1")
    page.get_by_label("Layer 3, unit 1", exact=True).focus()
    press(page, "ArrowRight")
    expect(page.locator("#unit-title")).to_contain_text("Layer 3, unit 2")


def test_train_compare_and_try_the_result(visit, seven):
    page = visit("train")
    page.select_option("[name=name]", "mlp")
    page.fill("[name=rate]", "1000")
    page.click("#start")
    expect(page.locator("#run-status")).to_contain_text("diverged")

    page.fill("[name=rate]", "")
    page.fill("[name=epochs]", "500")
    page.click("#start")
    expect(page.locator("#run-title")).to_contain_text("epochs 500")
    curve = page.locator("#loss-chart .test.chosen")
    expect(curve).to_have_attribute("d", re.compile("L"))
    page.route("**/api/runs", lambda route: route.abort(), times=1)
    expect(page.locator("#messages")).to_contain_text("not answering")
    longer = curve.get_attribute("d").count("L") + 3
    expect(curve).to_have_attribute("d", re.compile(f"(L[^L]+){{{longer}}}"))
    expect(page.locator("#first-weights canvas")).to_have_count(36)
    expect(page.locator("#confusion tr")).to_have_count(11)
    expect(page.locator("#loss-chart .earlier")).to_have_count(1)
    page.click("#stop")
    expect(page.locator("#run-status")).to_contain_text("Stopped early")
    expect(page.locator("#runs li").first).to_contain_text("stopped")

    page.click("#copy-command")
    command = page.evaluate("navigator.clipboard.readText()")
    assert command == "inkdigit train --model mlp --epochs 500 --threads 1"
    assert models.load(download(page, "#download-run")).training.settings["epochs"] == 500
    page.click("#try-run")
    expect(page.locator("#layers h3")).to_have_text([re.compile("Dense, ReLU 128 units")])
    drag(page, "#pad", seven)
    expect(page.locator("#certainty")).to_contain_text("sure")


def test_an_old_answer_goes_though_no_new_one_comes(visit, seven):
    page = visit("draw")
    for change in (lambda: page.click("#clear-pad")), (lambda: drag(page, "#pad", seven)):
        drag(page, "#pad", seven)
        expect(page.locator("#answer")).to_have_text("7")
        page.route("**/answer", lambda route: route.abort())
        change()
        expect(page.locator("#answer")).to_have_text("")
        page.get_by_role("button", name="Dismiss").click()
        page.unroute("**/answer")


def finished(number, accuracy, epochs=(1, 2)):
    scores = {"train_loss": 1, "test_loss": 1, "train_accuracy": 0.9, "stage": 1, "second": 1}
    points = [
        scores | {"epoch": epoch, "test_accuracy": accuracy - 0.01 * (epoch < epochs[-1])}
        for epoch in epochs
    ]
    names = {"key": f"k{number}", "name": "mlp", "title": "mlp", "command": "", "measure": ""}
    return names | {"number": number, "state": "finished", "accuracy": accuracy, "points": points}


@pytest.fixture
def with_runs(visit):
    """Opens the Train tab with these runs. Gives it, and the keys that it asks to have removed."""

    def with_runs(*runs, **device):
        def answer(route):
            if route.request.method == "DELETE":
                removed.append(route.request.url.rpartition("/")[2])
            route.fulfill(body="null")

        page, removed = visit("draw", **device), []
        page.route(
            "**/api/runs", lambda to: to.fulfill(json=[r for r in runs if r["key"] not in removed])
        )
        page.route("**/api/runs/**", answer)
        page.get_by_role("link", name="Train").click()
        return page, removed

    return with_runs


@pytest.fixture
def three_runs(with_runs):
    return with_runs(finished(1, 0.9712), finished(2, 0.9715), finished(3, 0.9709))


def test_runs_that_went_wrong_are_marked_and_a_long_one_can_be_hidden(with_runs):
    diverged = finished(1, 0.5) | {"state": "failed", "error": "training diverged"}
    del diverged["accuracy"]
    guessing = finished(2, 0.1) | {"warning": "It is at chance level."}
    stopped = finished(3, 0.8, (1, 500)) | {"state": "stopped", "figures": [["Cost", "9", "1"]]}
    page, _ = with_runs(diverged, guessing, stopped)
    names = page.locator("#accuracy-chart .name")
    expect(names).to_have_text(["3 mlp 80.00%", "2 mlp 10.00%", "1 mlp diverged"])
    expect(page.locator("#figure-rows")).to_be_visible()
    expect(page.locator("#figures-unfinished")).to_be_visible()
    expect(page.locator("#accuracy-chart")).to_contain_text("500")
    page.get_by_label("Chart run 3").uncheck()
    expect(names).to_have_count(2)
    expect(page.locator("#accuracy-chart")).not_to_contain_text("500")
    page.click("#runs [data-key=k2] button")
    expect(page.locator("#run-status")).to_have_text("Finished. It is at chance level.")


def test_train_on_a_phone(with_runs):
    running = finished(2, 0.9) | {"state": "running", "doing": "Training"}
    del running["accuracy"]
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    page, _ = with_runs(finished(1, 0.9) | {"key": "built-in"}, running, **phone)
    expect(page.locator("#run-card #stop")).to_be_visible()
    page.locator("#loss-chart").scroll_into_view_if_needed()
    page.tap("#loss-chart")
    page.wait_for_timeout(300)
    assert page.is_visible("#chart-values")
    page.tap("#run-title")
    expect(page.locator("#chart-values")).to_be_hidden()
    page.tap("#runs [data-key=built-in] button")
    page.tap("#try-run")
    expect(page.locator("#pad")).to_be_visible()
    assert page.evaluate("scrollY") == 0


def test_step_through_backpropagation(visit):
    page, steps = visit("train"), backprop_by_hand()
    page.click("#lesson summary")
    expect(page.locator("#step-title")).to_contain_text("Step 1 of 10")
    page.dblclick("#next-step")
    press(page, "ArrowRight", "ArrowRight", "ArrowLeft")
    expect(page.locator("#step-title")).to_have_text("Step 4 of 10. The loss")
    expect(page.locator("#step-workings td")).to_have_text([*steps[3].workings[0]])
    expect(page.locator("#step-equations code")).to_have_text(steps[3].equations[0].code)
    expect(page.locator("#step-diagram svg")).to_contain_text("L = 1.8108")


def test_draw_keeps_its_model_or_says_that_it_is_gone(visit, saved_model):
    page = visit("draw")
    page.set_input_files("#model-file", saved_model)
    chosen = page.locator("#model option:checked")
    expect(chosen).to_have_text(saved_model.name)
    for tab in "Train", "Draw":
        page.get_by_role("link", name=tab, exact=True).click()
    page.reload()
    expect(chosen).to_have_text(saved_model.name)
    page.click("#pad")
    expect(page.locator("#certainty")).to_have_text("Too small to read")
    page.evaluate("location.hash = '#draw/run-gone'")
    expect(page.locator("#model-note")).to_contain_text("no longer open, so this is Built-in")


def test_the_chart_names_its_lines_in_the_order_of_their_scores(three_runs):
    page, _ = three_runs
    names = page.locator("#accuracy-chart .name")
    expect(names).to_have_text(["2 mlp 97.15%", "1 mlp 97.12%", "3 mlp 97.09%"])
    tops = [name.bounding_box()["y"] for name in names.all()]
    assert tops[0] + 10 < tops[1] < tops[2] - 10
    page.hover("#accuracy-chart", position={"x": 60, "y": 60})
    expect(page.locator("#chart-values b")).to_have_text(["96.15%", "96.12%", "96.09%"])


def test_a_double_click_removes_one_run(three_runs):
    page, removed = three_runs
    page.get_by_label("Remove run 3").dblclick()
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    expect(page.locator("#runs li")).to_have_count(2)
    assert removed == ["k3"]


def test_a_comma_in_a_number_is_read_rightly_or_questioned(visit):
    page, plans = visit("train"), []

    def refuse(route):
        if route.request.method == "GET":
            return route.fallback()
        plans.append(route.request.post_data_json)
        return route.fulfill(status=400, json={"error": f"Sent {len(plans)}"})

    page.route("**/api/runs", refuse)
    expect(page.locator("#plan-summary")).not_to_be_empty()
    for name, text, answer in [
        ("hidden", "1,024,64", "Sent 1"),
        ("hidden", "256,128", "Sent 2"),
        ("hidden", "1,500", "1500 for one layer"),
        ("epochs", "1,000", "Sent 3"),
        ("rate", "0,005", "Sent 4"),
        ("rate", "1,000", "1000 or 1.000"),
    ]:
        page.fill(f"#plan [name={name}]", text)
        page.click("#start")
        expect(page.locator("#plan-error")).to_contain_text(answer)
        page.fill(f"#plan [name={name}]", "")
    assert [[*plan.values()][1] for plan in plans] == [[1024, 64], [256, 128], 1000, 0.005]

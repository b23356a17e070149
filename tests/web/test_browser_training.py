"""The Draw and Train tabs, in headless Chromium."""

import re

import pytest
from web_driving import download, drag, expect, press

from inkdigit import models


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


@pytest.fixture
def three_runs(visit):
    """The Train tab with these runs, and the keys of those that it asks to have removed."""

    def run(number, accuracy):
        scores = {"train_loss": 1, "test_loss": 1, "train_accuracy": 0.9, "stage": 1, "second": 1}
        points = [scores | {"epoch": e, "test_accuracy": accuracy - 0.01 * (2 - e)} for e in (1, 2)]
        names = {"key": f"k{number}", "name": "mlp", "title": "mlp", "command": "", "measure": ""}
        return names | {
            "number": number,
            "state": "finished",
            "accuracy": accuracy,
            "points": points,
        }

    def answer(route):
        if route.request.method == "DELETE":
            removed.append(route.request.url.rpartition("/")[2])
        route.fulfill(body="null")

    page, removed = visit("draw"), []
    runs = [run(1, 0.9712), run(2, 0.9715), run(3, 0.9709)]
    page.route(
        "**/api/runs", lambda to: to.fulfill(json=[r for r in runs if r["key"] not in removed])
    )
    page.route("**/api/runs/**", answer)
    page.get_by_role("link", name="Train").click()
    return page, removed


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
        return route.fulfill(status=400, json={"error": f"sent {len(plans)}"})

    page.route("**/api/runs", refuse)
    expect(page.locator("#plan-summary")).not_to_be_empty()
    for name, text, answer in [
        ("hidden", "1,024,64", "sent 1"),
        ("hidden", "256,128", "sent 2"),
        ("hidden", "1,500", "1500 for one layer"),
        ("epochs", "1,000", "sent 3"),
        ("rate", "0,005", "sent 4"),
        ("rate", "1,000", "1000 or 1.000"),
    ]:
        page.fill(f"#plan [name={name}]", text)
        page.click("#start")
        expect(page.locator("#plan-error")).to_contain_text(answer)
        page.fill(f"#plan [name={name}]", "")
    assert [[*plan.values()][1] for plan in plans] == [[1024, 64], [256, 128], 1000, 0.005]

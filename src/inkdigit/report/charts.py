"""Figures of numbers."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inkdigit.data.dataset import Label
from inkdigit.models import Evaluation
from inkdigit.report.canvas import COLOURS, GREY, canvas, finished, short
from inkdigit.report.page import Figure
from inkdigit.training import Epoch

Line = tuple[ArrayLike, ArrayLike]
MOST_MARKERS = 60
MOST_NAMED = 40  # classes along an axis
MOST_COUNTED = 16  # classes in a confusion matrix whose cells show their counts


def lines(
    name: str,
    title: str,
    x_label: str,
    y_label: str,
    series: Mapping[str, Line],
    *,
    log: bool = False,
) -> Figure:
    with canvas(title, 7.5, 4) as drawing:
        axes = drawing.subplots()
        plot(axes, x_label, y_label, series, log)
        return finished(name, drawing)


def curves(
    name: str,
    title: str,
    epochs: Sequence[Epoch],
    step: str = "Epoch",
    mark: tuple[int, str] | None = None,
) -> Figure:
    """Loss and accuracy side by side, a line for each set; `mark` is an epoch and its meaning."""
    numbers = np.arange(1, len(epochs) + 1)
    sets = {
        part.replace("holdout", "hold-out"): np.array([epoch[part] for epoch in epochs]).T
        for part in epochs[0]
    }
    with canvas(title, 9, 3.9) as drawing:
        left, right = drawing.subplots(1, 2)
        for axes in (left, right) if mark else ():
            assert mark
            axes.axvline(mark[0], color=GREY, linestyle="--", linewidth=1, label=mark[1])
        losses = {part: (numbers, loss) for part, (loss, _) in sets.items()}
        spans_much = np.ptp(np.log10([loss + 1e-9 for loss, _ in sets.values()])) > 1
        plot(left, step, "Mean loss", losses, spans_much)
        accuracies = {part: (numbers, 100 * accuracy) for part, (_, accuracy) in sets.items()}
        plot(right, step, "Accuracy (%)", accuracies, log=False)
        if len(epochs) > MOST_MARKERS:  # the first few would flatten all that follows
            later = np.array([accuracy[len(epochs) // 20 :] for _, accuracy in sets.values()])
            margin = np.ptp(later) / 10 + 0.001
            right.set_ylim(100 * (later.min() - 2 * margin), 100 * (later.max() + margin))
        return finished(name, drawing)


def plot(axes: Any, x_label: str, y_label: str, series: Mapping[str, Line], log: bool) -> None:
    for label, (x, y) in series.items():
        axes.plot(x, y, label=label, marker="o" if np.size(x) <= MOST_MARKERS else "", markersize=3)
    if log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")
    if all(np.asarray(x).dtype.kind == "i" for x, _ in series.values()):
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.set(xlabel=x_label, ylabel=y_label + ", log scale" * bool(log))
    axes.grid()
    if len(axes.lines) > 1:
        axes.legend(fontsize="small")


def spreads(
    name: str,
    title: str,
    x_label: str,
    groups: Mapping[str, Sequence[float]],
    curves: Mapping[str, Line] | None = None,
    level: tuple[float, str] | None = None,
) -> Figure:
    """A dot for each accuracy and a bar at each group's mean, beside any `curves` by epoch."""
    with canvas(title, 9.5 if curves else 6.5, 4) as drawing:
        dots, *others = drawing.subplots(1, 2 if curves else 1, squeeze=False)[0]
        colours = dict(zip(groups, cycle(COLOURS)))
        for x, (label, shares) in enumerate(groups.items()):
            if not shares:
                dots.text(x, 0.5, "diverged", ha="center", transform=dots.get_xaxis_transform())
                continue
            places = x + np.linspace(-0.25, 0.25, len(shares) + 2)[1:-1]
            dots.plot(places, 100 * np.array(shares), "o", color=colours[label], alpha=0.7)
            dots.hlines(100 * np.mean(shares), x - 0.3, x + 0.3, colours[label])
        if level:
            dots.axhline(100 * level[0], color=GREY, linestyle="--", linewidth=1, label=level[1])
            dots.legend(fontsize="small", loc="lower right")
        name_ticks(dots, list(groups))
        dots.set(xlabel=x_label, ylabel="Accuracy (%)", xlim=(-0.6, len(groups) - 0.4))
        dots.set_title("Each seed, and the mean")
        dots.grid(axis="y")
        for axes in others:
            assert curves
            axes.set_prop_cycle(color=[colours[label] for label in curves])
            plot(axes, "Epoch", "Accuracy (%)", curves, log=False)
            axes.set_title("The mean while learning")
        return finished(name, drawing)


def per_class(
    name: str, series: Mapping[str, Mapping[Label, float]], measure: str = "Accuracy"
) -> Figure:
    """A dot for each class in each series. Of very many classes, the worst are shown."""
    first = next(iter(series.values()))
    worst = sorted(first, key=first.__getitem__)[:MOST_NAMED]
    classes = [label for label in first if label in worst]
    title = f"{measure} per class" + f", for the worst {MOST_NAMED}" * (len(first) > MOST_NAMED)
    with canvas(title, 7.5, 3.8) as drawing:
        axes = drawing.subplots()
        for (label, accuracies), marker in zip(series.items(), "oDs^", strict=False):
            heights = [100 * accuracies.get(key, np.nan) for key in classes]
            axes.plot(heights, marker, label=label, markersize=7, alpha=0.85)
        name_ticks(axes, classes)
        axes.set(xlabel="Class", ylabel=f"{measure} (%)")
        axes.set_yticks([y for y in axes.get_yticks() if 0 <= y <= 100])
        axes.grid()
        if len(series) > 1:
            drawing.legend(loc="outside lower center", ncols=len(series))
        return finished(name, drawing)


def confusion(name: str, title: str, evaluation: Evaluation) -> Figure:
    if not evaluation.has_confusion:
        evaluation = evaluation.most_confused(MOST_COUNTED)
        title += f", for the {MOST_COUNTED} classes that are confused most"
    counts, classes = evaluation.confusion, evaluation.classes
    with canvas(title, 6.4, 5.4) as drawing:
        axes = drawing.subplots()
        # On a plain scale the right answers would outshine every mistake.
        shown = np.ma.masked_equal(counts, 0)
        image = axes.imshow(shown, cmap="Blues", norm="log", vmin=0.7, vmax=max(counts.max(), 10))
        drawing.colorbar(image, label="Examples, log scale", format="{x:,.0f}").minorticks_off()
        for (row, column), count in np.ndenumerate(counts if len(classes) <= MOST_COUNTED else []):
            colour = "white" if count and image.norm(count) > 0.6 else "black"
            axes.text(column, row, count or "", ha="center", va="center", color=colour, size=8)
        numbered = "" if len(classes) <= MOST_NAMED else ", by number"
        if not numbered:
            name_ticks(axes, classes)
            axes.set_yticks(range(len(classes)), map(short, classes), size=tick_size(classes))
        axes.set(xlabel=f"Predicted class{numbered}", ylabel=f"True class{numbered}")
        axes.spines[:].set_visible(True)
        return finished(name, drawing)


def name_ticks(axes: Any, classes: Sequence[Label]) -> None:
    names = [short(label) for label in classes]
    is_crowded = len(names) * max(map(len, names)) > 45
    axes.set_xticks(range(len(names)), names, rotation=90 * is_crowded, size=tick_size(classes))


def tick_size(classes: Sequence[Label]) -> int:
    return 10 if len(classes) <= MOST_COUNTED else 7

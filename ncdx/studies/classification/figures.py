"""The figures of one job, and of its data."""

from pathlib import Path

import numpy as np

from ncdx import pixels
from ncdx.data.indexed import IndexedDataset
from ncdx.reporting.canvas import figure, heat_map, short
from ncdx.reporting.sheets import contact_sheet
from ncdx.reporting.trees import draw_subtree, draw_tree
from ncdx.studies.job import Job, Outcome

_MISTAKES = 12


def draw_job(job: Job, indexed: IndexedDataset, outcome: Outcome, folder: Path) -> None:
    if outcome.confusion is not None:
        counts, classes = outcome.confusion, indexed.classes
        cells = (
            [[str(count or "") for count in row] for row in counts] if len(classes) <= 20 else None
        )
        heat_map(
            folder / "confusion.png",
            counts,
            (classes, classes),
            "Label (rows) against prediction",
            cells=cells,
        )
    if outcome.nearest is not None:
        _nearest_neighbours(folder / "nearest_neighbours.png", indexed, outcome)
        if indexed.data.items[0].ndim > 1:
            _mistakes(folder / "mistakes.png", indexed, outcome)
    if job.pipeline.tree and job.classifier:
        first, masks = indexed.order[0], indexed.data.masks
        image = pixels.to_grey(outcome.space.prepared.items[first])
        tree = job.pipeline.tree.build(image)
        draw_tree(folder / "tree.png", image, tree, short(indexed.data.names[first]))
        if masks and job.pipeline.tree.substring:
            draw_subtree(folder / "subtree.png", image, masks[first], tree)


def _nearest_neighbours(path: Path, indexed: IndexedDataset, outcome: Outcome) -> None:
    """Lan and Harvey, Fig. 9 and 12."""
    assert outcome.nearest is not None
    labels = indexed.labels
    sides = outcome.matrix_items or (np.arange(len(labels)),) * 2
    places, borders = [], []
    for members, wanted in zip(sides, (outcome.tested, outcome.nearest), strict=True):
        place = np.zeros(len(labels), int)
        place[members[np.argsort(labels[members], kind="stable")]] = np.arange(len(members))
        places.append(place[wanted])
        borders.append(np.cumsum(np.bincount(labels[members]))[:-1] - 0.5)
    right = labels[outcome.tested] == labels[outcome.nearest]
    with figure(path, 5.5, 5.5) as drawing:
        axes = drawing.subplots()
        for chosen, label in ((right, "same class"), (~right, "another class")):
            axes.plot(places[0][chosen], places[1][chosen], ".", markersize=4, label=label)
        if len(borders[0]) < 20:
            axes.vlines(borders[0], 0, len(sides[1]), "0.8", linewidth=0.5)
            axes.hlines(borders[1], 0, len(sides[0]), "0.8", linewidth=0.5)
        axes.set(xlabel="test item, class by class", ylabel="its nearest training item")
        drawing.legend(loc="outside upper center", ncols=2, frameon=False)


def _mistakes(path: Path, indexed: IndexedDataset, outcome: Outcome) -> None:
    assert outcome.nearest is not None
    data, columns = indexed.data, outcome.columns
    wrong = [at for at, label in enumerate(columns["label"]) if label != columns["predicted"][at]]
    entries = []
    for at in wrong[:_MISTAKES]:
        item, nearest = outcome.tested[at], outcome.nearest[at]
        entries.append(
            (data.items[item], data.names[item], f"taken for {columns['predicted'][at]}")
        )
        entries.append((data.items[nearest], data.names[nearest], "← its nearest"))
    if entries:
        rows = [entries[start : start + 6] for start in range(0, len(entries), 6)]
        contact_sheet(
            path,
            rows,
            f"{len(entries) // 2} of {len(wrong)} mistakes, each beside its nearest training image",
        )


def draw_intensities(path: Path, indexed: IndexedDataset) -> None:
    """Lan and Harvey, Fig. 3: whether intensity alone could tell the classes apart."""
    with figure(path, 11, 4.2) as drawing:
        scatter, histograms = drawing.subplots(1, 2)
        top = max(255, *(int(item.max()) for item in indexed.data.items[:2000])) + 1
        edges = np.linspace(0, top, 33)
        for number, label in enumerate(indexed.classes[:12]):
            images = [
                indexed.data.items[at] for at in np.flatnonzero(indexed.labels == number)[:200]
            ]
            style = {"color": f"C{number}", "marker": ".x"[number // 10], "linestyle": ""}
            scatter.plot(
                [each.mean() for each in images],
                [each.std() for each in images],
                label=f" {short(label, 24)}",
                **style,
            )
            shares = np.array(
                [
                    np.bincount(each.ravel().astype(int) * 32 // top, minlength=32)[:32] / each.size
                    for each in images
                ]
            )
            mean = shares.mean(axis=0)
            error = shares.std(axis=0) / np.sqrt(len(images))
            centres = (edges[1:] + edges[:-1]) / 2
            histograms.plot(centres, mean, color=f"C{number}", linewidth=1)
            histograms.fill_between(
                centres, mean - error, mean + error, color=f"C{number}", alpha=0.2
            )
        scatter.set(xlabel="mean intensity", ylabel="standard deviation")
        histograms.set(xlabel="intensity", ylabel="mean share of pixels, ± one standard error")
        drawing.legend(loc="outside right upper", frameon=False)

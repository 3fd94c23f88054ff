"""What the report shows of one job's predictions."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.data.names import natural
from ncdx.reporting import thumbnails
from ncdx.reporting.figures import Chart, Figure, Gallery, Grid, Picture, Series, Thumbnail
from ncdx.reporting.grouping import grouped
from ncdx.reporting.results import Result
from ncdx.studies.job import Files, Outcome
from ncdx.tables import Table

from .scoring import Evaluation

_MOST_PICTURED = 100
_MOST_CLASSES = 100
_MOST_POINTS = 2000


@dataclass(frozen=True)
class Prediction:
    item: str
    label: str
    predicted: str


def details(indexed: IndexedDataset, found: Evaluation) -> dict[str, Any]:
    """The mistakes to picture, as a row and two item numbers; and where each nearest item is."""
    rows = [
        row for row, each in enumerate(_predictions(found.columns)) if each.label != each.predicted
    ]
    # An item that is wrong in several repeats is pictured once.
    firsts = np.array(rows, int)[np.unique(found.tested[rows], return_index=True)[1]]
    spread = np.linspace(0, len(firsts) - 1, min(len(firsts), _MOST_PICTURED)).round().astype(int)
    beside = found.nearest_of_predicted
    pictured = [
        [row, int(found.tested[row]), -1 if beside is None else int(beside[row])]
        for row in firsts[spread].tolist()
    ]
    return {"pictured": pictured} | _nearest_places(indexed, found)


def files(indexed: IndexedDataset, outcome: Outcome) -> Files:
    numbers = [item for _, *pair in outcome.details["pictured"] for item in pair if item >= 0]
    return {thumbnails.FILE: thumbnails.thumbnails_text(indexed.data, numbers)} if numbers else {}


def of_job(result: Result) -> list[Figure | Table]:
    predictions = _predictions(result.columns)
    repeats = max(result.columns.get("repeat", [0])) + 1
    summed = f" Counts are summed over {repeats} repeats." if repeats > 1 else ""
    return [
        *_confusion(predictions, summed),
        *_nearest_neighbours(result),
        *_confusions(predictions),
        *_mistakes(result, predictions),
    ]


def _predictions(columns: dict[str, list[Any]]) -> list[Prediction]:
    names = (map(str, columns[key]) for key in ("item", "label", "predicted"))
    return [Prediction(*row) for row in zip(*names, strict=True)]


def _confusion(predictions: list[Prediction], summed: str) -> list[Figure]:
    pairs = Counter((each.label, each.predicted) for each in predictions)
    classes = sorted(
        {name for pair in pairs for name in pair}, key=lambda name: (natural(name), name)
    )
    if len(classes) > _MOST_CLASSES:
        return []
    counts = np.array([[pairs.get((label, guess), 0) for guess in classes] for label in classes])
    cells = [[str(count) if count else "" for count in row] for row in counts.tolist()]
    shades = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    note = f"A row for each label, and a column for each prediction.{summed}"
    return [Grid("confusion", "Confusion matrix", classes, classes, cells, shades, note=note)]


def _confusions(predictions: list[Prediction]) -> list[Table]:
    wrong = (each for each in predictions if each.label != each.predicted)
    pairs = grouped(wrong, lambda each: (each.label, each.predicted))
    rows = []
    for pair in sorted(pairs, key=lambda pair: (-len(pairs[pair]), *map(natural, pair))):
        often = Counter(each.item for each in pairs[pair])
        items = (
            f"{item} ({often[item]} times)" if often[item] > 1 else item
            for item in sorted(often, key=natural)
        )
        rows.append([*pair, str(len(pairs[pair])), ", ".join(items)])
    header = ["label", "taken for", "count", "items"]
    return [Table("confusions", "Every confusion", header, rows)] if rows else []


def _mistakes(result: Result, predictions: list[Prediction]) -> list[Figure]:
    title, drawn = "Misclassified images", result.folder / "mistakes.png"
    if "pictured" not in result.details:  # format 1 kept the picture itself
        return [Picture("mistakes", title, drawn.read_bytes())] if drawn.is_file() else []
    pictures, sets = thumbnails.stored_thumbnails(result.folder), []
    for row, item, beside in result.details["pictured"] if pictures else ():
        mistake = predictions[row]
        sets.append([Thumbnail(pictures[item], [f"is {mistake.label}", mistake.item])])
        if beside >= 0:
            nearest = result.columns["nearest_of_predicted"][row]
            sets[-1].append(
                Thumbnail(pictures[beside], [f"taken for {mistake.predicted}", nearest])
            )
        else:
            sets[-1] = [Thumbnail(pictures[item], [f"taken for {mistake.predicted}", mistake.item])]
    count = len({each.item for each in predictions if each.label != each.predicted})
    note = f"All {count}" if len(sets) >= count else f"{len(sets)} of {count}"
    if any(len(each) > 1 for each in sets):
        note += ", each beside its nearest training image of the predicted class"
    return [Gallery("mistakes", title, sets, note=f"{note}.")] if sets else []


def _nearest_places(indexed: IndexedDataset, found: Evaluation) -> dict[str, Any]:
    """Of the first repeat's test items and their nearest, when each side is sorted by class."""
    if found.nearest is None:
        return {}
    rows = np.flatnonzero(np.array(found.columns["repeat"]) == 0)[:_MOST_POINTS]
    tested, nearest, labels = found.tested[rows], found.nearest[rows], indexed.labels
    places = []
    sides = found.matrix_items or (np.arange(len(labels)),) * 2
    for members, wanted in zip(sides, (tested, nearest), strict=True):
        place = np.zeros(len(labels), int)
        place[members[np.argsort(labels[members], kind="stable")]] = np.arange(len(members))
        places.append(place[wanted].tolist())
    return {"nearest": [*places, (labels[tested] == labels[nearest]).astype(int).tolist()]}


def _nearest_neighbours(result: Result) -> list[Figure]:
    """Lan and Harvey, Fig. 9 and 12."""
    if "nearest" not in result.details:
        return []
    tested, nearest, same = np.array(result.details["nearest"], int)
    series = [
        Series(name, tested[same == wanted], nearest[same == wanted])
        for name, wanted in (("same class", 1), ("another class", 0))
    ]
    labels = "test item, class by class", "its nearest training item"
    return [
        Chart(
            "nearest_neighbours", "Nearest neighbours", *labels, series, joined=False, of_jobs=False
        )
    ]

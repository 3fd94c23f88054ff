"""A model on disk: one .npz of plain arrays, one of which is a JSON header. No pickles."""

import json
import logging
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ncdx.data.preprocess import Preprocess
from ncdx.data.writing import replacing
from ncdx.digests import digest
from ncdx.distance.pipeline import DEFAULTS, Distance, Pipeline
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import Array, Component, Dataset, Origin, State
from ncdx.registry import create, registry

from .archive import read_archive, write_archive
from .fitted import FittedClassifier

FORMAT = 2
_DAMAGED = "damaged, or not an ncdx model"
log = logging.getLogger(__name__)


def save(model: FittedClassifier, path: Path) -> None:
    pipeline, data = model.pipeline, model.data
    parts = [
        pipeline.metric,
        pipeline.compressor,
        *pipeline.linearizers,
        pipeline.tree,
        pipeline.combiner,
        *pipeline.steps,
        model.classifier,
    ]
    header: dict[str, Any] = {
        "format": FORMAT,
        "components": [_describe(part) for part in parts if part],
        "preprocess": model.preprocess.params(),
        "distance": pipeline.distance.params(),
        "colour": pipeline.colour,
        "seed": model.seed,
        "names": data.names,
        "labels": data.labels,
        "groups": data.groups,
        "digests": data.digests,
        "item_kind": data.kind,
        "origin": asdict(data.origin),
    }
    arrays: dict[str, Any] = {
        "order": model.order,
        **({} if model.units is None else {"units": model.units}),
        **_flattened("items", data.items),
        **(_flattened("masks", data.masks) if data.masks else {}),
        **{f"fitted.{key}": value for key, value in model.fitted.items()},
        **{f"state.{key}": value for key, value in model.state.items()},
        **{f"confidence.{key}": value for key, value in model.confidence.items()},
    }
    if any(np.asarray(array).dtype.hasobject for array in arrays.values()):
        raise NcdxError("a model can hold only plain arrays, and a component's state is not one")
    header |= {"arrays": sorted(arrays), "checksum": digest(arrays["items"])}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as temporary, temporary.open("wb") as file:
        write_archive(file, arrays)


def load(path: Path, mapped: bool = False) -> FittedClassifier:
    """With `mapped`, it opens sooner, but the file must stay as it is while the model is used."""
    try:
        arrays = read_archive(path, mapped)
        header = json.loads(arrays["header"].tobytes())
        if header["format"] > FORMAT:
            raise NcdxError(
                f"its format is {header['format']}, and this ncdx reads up to {FORMAT}: "
                "upgrade ncdx"
            )
        model = _model(_from_format_1(header, arrays) if header["format"] == 1 else header, arrays)
        as_saved = header["format"] == 1 or (
            arrays.keys() >= set(header["arrays"]) and digest(arrays["items"]) == header["checksum"]
        )
        if not (as_saved and _is_whole(model)):
            raise NcdxError(_DAMAGED)
        model.state = _StoredState(path, model.state)
        return model
    except NcdxError as error:
        raise NcdxError(f"{path}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise NcdxError(describe(error)) from None
    except Exception as error:
        raise NcdxError(f"{path}: {_DAMAGED}") from error


def is_model(path: Path) -> bool:
    """Whether it looks like one, of any format."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"header.npy", "items.layout.npy"} <= set(archive.namelist())
    except OSError, zipfile.BadZipFile:
        return False


class _StoredState(dict[str, Array]):
    """Only the classifier knows what its state should hold, so a gap shows when it is used."""

    def __init__(self, path: Path, state: State) -> None:
        super().__init__(state)
        self.path = path

    def __missing__(self, key: str) -> NoReturn:
        raise NcdxError(f"{self.path}: damaged, since it lacks its classifier's '{key}'")


def _is_whole(model: FittedClassifier) -> bool:
    data = model.data
    columns = [getattr(data, name) for name in data.COLUMNS]
    same_length = all(len(column) == len(data) for column in columns if column is not None)
    in_order = np.array_equal(np.sort(model.order), np.arange(len(data)))
    has_distance = not model.classifier or not model.has_distances or model.pipeline.metric
    return bool(model.classifier and data.labels and same_length and in_order and has_distance)


def _describe(component: Component) -> dict[str, Any]:
    if component.name not in registry().entries[component.kind]:
        raise NcdxError(
            f"the {component.kind} '{component.name}' is in no plugin, "
            "so a saved model could not find it"
        )
    return {
        "kind": component.kind,
        "name": component.name,
        "params": component.params(),
        "libraries": component.library_versions(),
    }


def _from_format_1(header: dict[str, Any], arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Its items had no kind, and its queries must be decoded as they were. Components upgrade."""
    are_images = arrays["items.layout"][0, 2] >= 0
    scale = arrays["fitted.scale"].tolist() if "fitted.scale" in arrays else None
    return header | {
        "item_kind": "image" if are_images else "bytes",
        "origin": {"scale": scale},
        "preprocess": header["preprocess"] | {"rules": 1},
    }


def _model(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> FittedClassifier:
    parts: dict[str, list[Any]] = {}
    for each in header["components"]:
        kind = registry().find(each["kind"], each["name"])
        component = kind.of(**kind.upgrade(each["params"], header["format"]))
        parts.setdefault(each["kind"], []).append(component)
        today = component.library_versions()
        if any(today.get(name, then) != then for name, then in each["libraries"].items()):
            log.warning(
                "the model was fitted with %s; its sizes may differ a little now", each["libraries"]
            )

    def one(kind: str) -> Any:
        return parts.get(kind, [None])[0]

    def state(prefix: str) -> dict[str, Array]:
        return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}

    preprocess = Preprocess.of(**header["preprocess"])
    pipeline = Pipeline(
        one("compressor"),
        tuple(parts.get("linearizer", ())),
        one("tree"),
        one("combiner"),
        Distance.of(**header["distance"]),
        tuple(parts.get("preprocessor", ())),
        metric=one("metric") or (one("compressor") and create("metric", DEFAULTS["metric"])),
        colour=header.get("colour", preprocess.color),
    )
    masks = (
        [mask.astype(bool) for mask in _unflattened("masks", arrays)] if "masks" in arrays else None
    )
    items = _unflattened("items", arrays)
    data = Dataset(
        items,
        header["names"],
        header["labels"],
        header["groups"],
        masks=masks,
        digests=header["digests"],
        item_kind=header["item_kind"],
        origin=Origin(**header["origin"]),
    )
    return FittedClassifier(
        preprocess,
        pipeline,
        one("classifier"),
        header["seed"],
        data,
        state("fitted."),
        state("state."),
        arrays["order"],
        state("confidence."),
        arrays.get("units"),
    )


def _flattened(name: str, items: Sequence[Array]) -> dict[str, Array]:
    """All values in one array; and for each item its bytes a value, then its shape, -1 padded."""
    layout = [(item.itemsize, *item.shape, -1, -1)[:4] for item in items]
    return {name: np.concatenate(items, axis=None), f"{name}.layout": np.array(layout, np.int64)}


def _unflattened(name: str, arrays: Mapping[str, Array]) -> list[Array]:
    layout = arrays[f"{name}.layout"]
    letter = "f" if arrays[name].dtype.kind == "f" else "u"
    pieces = np.split(arrays[name], np.cumsum(abs(layout[:, 1:].prod(axis=1)))[:-1])
    return [
        piece.reshape([side for side in shape if side >= 0]).astype(f"{letter}{depth}", copy=False)
        for piece, (depth, *shape) in zip(pieces, layout.tolist(), strict=True)
    ]

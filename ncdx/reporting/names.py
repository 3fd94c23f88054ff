"""Names that say what differs: of jobs, of datasets, and of the ways they were split."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from ncdx.data.names import unique_names
from ncdx.interfaces.parameters import spelt

from .results import Settings

_ALWAYS_NAMED = ("compressor", "linearizer", "tree", "classifier")


def job_names(settings: Sequence[Settings], changed: Sequence[Settings] | None = None) -> list[str]:
    """Each method's parts, then any other setting that varies.

    Given the settings that each job has `changed` from their defaults, a default that only
    says "off" or "none" is not named.
    """
    names, all_varying = [], varying_keys(settings)
    endings = Counter(key.rpartition(".")[2] for key in set().union(*all_varying))
    clashing = {ending for ending, count in endings.items() if count > 1}
    paths = list(dict.fromkeys(own["dataset.path"] for own in settings if "dataset.path" in own))
    path_names = dict(zip(paths, _path_names(paths), strict=True))
    for own, varying, unusual in zip(settings, all_varying, changed or settings, strict=True):
        parts = [own[axis] for axis in _ALWAYS_NAMED if axis in own]
        if "metric" in own and "compressor" not in own:
            parts.insert(0, own["metric"])
        for key in varying:
            if key in ("combiner", "dataset", "study", "cv"):
                parts.append(own[key])
            elif key == "dataset.path":
                parts.append(path_names[own[key]])
            elif key not in (*_ALWAYS_NAMED, "metric") and (key in unusual or _is_on(own[key])):
                parts.append(_short(key, own, whole=key.rpartition(".")[2] in clashing))
        names.append(" ".join(parts))
    return unique_names(names)


def varying_keys(settings: Sequence[Settings]) -> list[list[str]]:
    """For each job, its keys that differ between the jobs which have the same component."""

    def scope(key: str, own: Settings) -> tuple[str, object]:
        axis = key.partition(".")[0]
        return key, None if key == axis else own.get(axis)

    values: dict[tuple[str, object], set[object]] = {}
    for own in settings:
        for key, value in own.items():
            values.setdefault(scope(key, own), set()).add(value)
    return [[key for key in own if len(values[scope(key, own)]) > 1] for own in settings]


def dataset_names(settings: Sequence[Settings]) -> list[str]:
    """For distinct datasets: its path, or else its plugin's name and the settings that vary."""
    paths, names = _path_names([own.get("dataset.path", ()) for own in settings]), []
    for own, path, varying in zip(settings, paths, varying_keys(settings), strict=True):
        differences = [_short(key, own) for key in varying if key.startswith("dataset.")]
        names.append(path or " ".join([own.get("dataset", "data"), *differences]))
    return unique_names(names)


def protocol_names(protocols: Sequence[Settings]) -> list[str]:
    """Such as `shots=5` or `cv=loo`: what tells each from the others."""
    return [
        " ".join(_short(key, own) for key in varying)
        for own, varying in zip(protocols, varying_keys(protocols), strict=True)
    ]


def as_typed(settings: Sequence[Settings]) -> str:
    """Such as `cv=shots cv.shots=1,5`: every value that each key has."""
    values: dict[str, dict[str, None]] = {}
    for own in settings:
        for key in (key for key in own if own[key] is not None):
            values.setdefault(key, {})[spelt(own[key])] = None
    return " ".join(f"{key}={','.join(spellings)}" for key, spellings in values.items())


def _path_names(sets: Sequence[Sequence[str]]) -> list[str]:
    """Each set of paths by its last parts, as many as tell it from the other sets."""

    def ending(paths: Sequence[str], depth: int) -> str:
        return "+".join(PurePath(*PurePath(str(path)).parts[-depth:]).as_posix() for path in paths)

    names = []
    for own in sets:
        depth, others = 1, [paths for paths in sets if paths != own]
        while depth < 9 and any(ending(paths, depth) == ending(own, depth) for paths in others):
            depth += 1
        names.append(ending(own, depth))
    return names


def _is_on(value: object) -> bool:
    return not (value is None or value is False or value == ())


def _short(key: str, settings: Settings, whole: bool = False) -> str:
    return f"{key if whole else key.rpartition('.')[2]}={spelt(settings[key])}"

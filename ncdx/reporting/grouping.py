"""Sort results into what may be compared: seeds into methods, and methods into contests."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ncdx.data.names import unique_names

from .names import dataset_names, job_names, protocol_names
from .results import Result, Settings


@dataclass(frozen=True)
class Contest:
    """Methods that were tested in one way, on the same items of one dataset."""

    dataset: str
    protocol: Settings
    protocol_name: str
    """Empty if every contest has the same protocol."""
    title: str
    """Empty if it is the only contest."""
    methods: dict[str, list[Result]]
    """By name, each method's jobs, which differ only in their seeds."""


def grouped[Member, Key: Hashable](
    members: Iterable[Member], key: Callable[[Member], Key]
) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def protocol(result: Result) -> Settings:
    """How the items were split."""
    return {
        key: value
        for key, value in result.settings.items()
        if key.partition(".")[0] == "cv" or key == "dataset.group"
    }


def method(result: Result) -> Settings:
    """The settings that are neither the data, nor its split, nor the seed."""
    apart = ("dataset", "cv", "seed")
    return {key: value for key, value in result.settings.items() if key.split(".")[0] not in apart}


def datasets(results: Sequence[Result]) -> dict[str, str]:
    """Each dataset's name, by its digest."""
    same = grouped((each for each in results if each.data_digest), lambda each: each.data_digest)
    return dict(zip(same, dataset_names([jobs[0].settings for jobs in same.values()]), strict=True))


def contests(
    results: Sequence[Result], tested_items: Callable[[Result], str] = lambda _: ""
) -> list[Contest]:
    same = list(
        grouped(
            results, lambda each: (each.data_digest, frozen(protocol(each)), tested_items(each))
        ).values()
    )
    data_names, protocols = datasets(results), [protocol(jobs[0]) for jobs in same]
    names = protocol_names(protocols)
    # Contests that no setting tells apart, as when their test items differ, go by number.
    numbered = _occurrences(zip((jobs[0].data_digest for jobs in same), names, strict=True))
    method_names, found = _method_names(results, alone=len(same) == 1), []
    for jobs, own, name, number in zip(same, protocols, names, numbered, strict=True):
        dataset = data_names[jobs[0].data_digest]
        name = f"{name} ({number})".strip() if number > 1 else name
        title = ", ".join(filter(None, [dataset, name])) if len(same) > 1 else ""
        by_seed = sorted(jobs, key=lambda each: each.settings.get("seed", 0))
        methods = grouped(by_seed, lambda each: method_names[id(each)])
        found.append(Contest(dataset, own, name, title, methods))
    return found


def frozen(settings: Settings) -> Hashable:
    return frozenset(settings.items())


def _occurrences(keys: Iterable[Hashable]) -> list[int]:
    """For each key, how often it has come up so far."""
    seen, numbers = Counter[Hashable](), []
    for key in keys:
        seen[key] += 1
        numbers.append(seen[key])
    return numbers


def _method_names(results: Sequence[Result], alone: bool) -> dict[int, str]:
    """By the id of each result. A job that was run twice with two outcomes is two methods."""
    places = [(each.data_digest, frozen(protocol(each))) for each in results]
    methods = [method(each) for each in results]
    fittings = {(at, each.get("fit_on")) for at, each in zip(places, methods, strict=True)}
    if len(fittings) == len(set(places)):  # `fit_on` only follows from the protocol
        methods = [{key: each[key] for key in each if key != "fit_on"} for each in methods]
    runs = _occurrences(
        (at, result.settings.get("seed"), frozen(own))
        for at, result, own in zip(places, results, methods, strict=True)
    )
    keys = list(zip(map(frozen, methods), runs, strict=True))
    firsts = dict(zip(keys, methods, strict=True))
    if alone and len(firsts) == len(results):
        names = unique_names([each.name for each in results])
    else:
        names = job_names(list(firsts.values()))
    by_key = dict(zip(firsts, names, strict=True))
    return {id(each): by_key[key] for each, key in zip(results, keys, strict=True)}

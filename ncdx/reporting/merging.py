"""Bring the results of several runs together, and say what a reader should know of them."""

from collections.abc import Sequence
from dataclasses import replace

from ncdx.data.names import some, unique_names

from .grouping import datasets, frozen, grouped, method, protocol
from .names import job_names
from .results import COSTS, Result


def merged(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Each job once, under a name that tells it from the others; and notices about that."""
    origins = list(dict.fromkeys(result.origin for result in results))
    if len(origins) < 2:
        return list(results), []
    names = unique_names([origin.name for origin in origins])
    renamed = {old: replace(old, name=name) for old, name in zip(origins, names, strict=True)}
    runs = list(grouped(results, _identity).values())
    kept = [replace(same[0], origin=renamed[same[0].origin]) for same in runs]
    _rename([result for result in kept if result.settings])
    repeated = [result.name for result, same in zip(kept, runs, strict=True) if len(same) > 1]
    twice = some(repeated)
    notices = [f"shown once, as each run gave the same result: {twice}"] if repeated else []
    return kept, notices + _version_notices(results)


def incomplete(results: Sequence[Result]) -> list[str]:
    return [
        f"the sweep {origin.name} is incomplete: it stopped with {stopped} of its {len(jobs)} jobs "
        "not done"
        for origin, jobs in grouped(results, lambda result: result.origin).items()
        if (stopped := sum(job.status == "stopped" for job in jobs))
    ]


def remarks(results: Sequence[Result]) -> list[str]:
    """The jobs' notices, each once, with the dataset or the jobs that it is about."""
    finished = [result for result in results if result.status == "ok"]
    on_data, names = grouped(finished, lambda result: result.data_digest), datasets(finished)
    found = []
    for notice in dict.fromkeys(notice for result in finished for notice in result.notices):
        about = []
        for digest, jobs in on_data.items():
            named = [job.name for job in jobs if notice in job.notices]
            about += [names[digest]] if len(named) == len(jobs) else named
        is_general = all(notice in result.notices for result in finished)
        found.append(notice if is_general else f"{some(about, 3)}: {notice}")
    return found


def _identity(result: Result) -> object:
    """Equal for two runs of one job that came out the same."""
    if not result.settings:
        return result.origin, result.name
    asked = method(result) | protocol(result) | {"seed": result.settings.get("seed")}
    metrics = {key: value for key, value in result.metrics.items() if key not in COSTS}
    return result.status, result.data_digest, frozen(asked), frozen(metrics), repr(result.columns)


def _rename(results: Sequence[Result]) -> None:
    """One dataset is one dataset however its path was typed. Equal settings go by their sweeps."""
    names = datasets(results)
    settings = [
        {"dataset": names.get(each.data_digest, "")}
        | method(each)
        | protocol(each)
        | {"seed": each.settings.get("seed")}
        for each in results
    ]
    alike = grouped(range(len(results)), lambda at: frozen(settings[at])).values()
    for name, same in zip(job_names([settings[at[0]] for at in alike]), alike, strict=True):
        for at in same:
            results[at].name = f"{name} ({results[at].origin.name})" if len(same) > 1 else name


def _version_notices(results: Sequence[Result]) -> list[str]:
    versions: dict[str, dict[str, None]] = {}
    for result in results:
        for name, version in result.versions.items():
            versions.setdefault(name, {})[version] = None
    differing = {name: list(seen) for name, seen in versions.items() if len(seen) > 1}
    code = [name for name in differing if "." in name]
    libraries = [
        f"{name} {' and '.join(seen)}" for name, seen in differing.items() if "." not in name
    ]
    notices = [f"these runs used different libraries: {'; '.join(libraries)}"] if libraries else []
    return notices + ([f"these runs used different code for {', '.join(code)}"] if code else [])

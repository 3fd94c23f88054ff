"""Bring the results of several runs together, and say what a reader should know of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ncdx.data.names import some, unique_names

from .grouping import datasets, frozen, grouped, method, protocol
from .names import job_names
from .results import COSTS, Origin, Result


def with_distinct_origins(results: Sequence[Result]) -> list[Result]:
    """Two runs may have started in one second, and so have folders of one name."""
    origins = list(dict.fromkeys(result.origin for result in results))
    if len(origins) < 2:
        return list(results)
    names = dict(zip(origins, unique_names([origin.name for origin in origins]), strict=True))
    return [replace(each, origin=replace(each.origin, name=names[each.origin])) for each in results]


def merged(results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Each job once, under a name that tells it from the others; and notices about that."""
    if len({result.origin for result in results}) < 2:
        return list(results), []
    runs = list(grouped(results, _identity).values())
    kept = [replace(same[0]) for same in runs]
    _rename([result for result in kept if result.settings])
    repeated = [result.name for result, same in zip(kept, runs, strict=True) if len(same) > 1]
    twice = some(repeated)
    notices = [f"shown once, as each run gave the same result: {twice}"] if repeated else []
    return kept, notices + _version_notices(results)


def tallies(results: Sequence[Result]) -> dict[Origin, Counter[str]]:
    """How many of each run's jobs have each status."""
    by_origin = grouped(results, lambda result: result.origin)
    return {origin: Counter(job.status for job in jobs) for origin, jobs in by_origin.items()}


def remarks(results: Sequence[Result]) -> list[str]:
    """The jobs' notices, each once, with the dataset or the jobs that it is about."""
    finished = [result for result in results if result.status == "ok"]
    on_data, names = grouped(finished, lambda result: result.data_digest), datasets(finished)
    found = []
    for notice in dict.fromkeys(notice for result in finished for notice in result.notices):
        about = []
        for digest, jobs in on_data.items():
            named = [job.name for job in jobs if notice in job.notices]
            studies = {job.study for job in jobs if notice in job.notices}
            peers = [job for job in jobs if job.study in studies]
            about += [names[digest]] if named and len(named) == len(peers) else named
        is_general = all(notice in result.notices for result in finished)
        names_its_data = about == notice.split()[:1]
        found.append(notice if is_general or names_its_data else f"{some(about, 3)}: {notice}")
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

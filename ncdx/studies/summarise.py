"""Ask each study what it makes of its own results."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast
from zipfile import BadZipFile

from ncdx.errors import NcdxError, describe
from ncdx.registry import registry
from ncdx.reporting.figures import Figure
from ncdx.reporting.grouping import grouped
from ncdx.reporting.merging import merged, remarks, tallies, with_distinct_origins
from ncdx.reporting.results import FILE, Result
from ncdx.reporting.summary import Section, Summary
from ncdx.tables import Table

from .job import Study

_MISREAD = (LookupError, TypeError, ValueError, AttributeError, EOFError, BadZipFile)
"""What a study raises when a result lacks a part, or has one of another shape."""


def summarise(results: Sequence[Result]) -> Summary:
    given = with_distinct_origins(results)
    results, notices = merged(given)
    by_study = grouped((each for each in results if each.status == "ok"), lambda each: each.study)
    sections = {name: _section(name, jobs) for name, jobs in by_study.items()}
    by_id = {id(result): result for result in results}
    figures = cache(lambda key: _job_figures(by_id[key]))  # the page and the files both ask
    return Summary(
        results,
        sections,
        tallies(given),
        notices + remarks(results),
        _brief,
        lambda result: figures(id(result)),
    )


def _study(name: str) -> type[Study] | None:
    if name not in registry().entries["study"]:
        return None
    return cast(type[Study], registry().find("study", name))


def _section(name: str, results: list[Result]) -> Section:
    study = _study(name)
    if not study:
        rows = [
            {"job": each.name} | {key: f"{value:.4g}" for key, value in each.metrics.items()}
            for each in results
        ]
        notice = f"the study '{name}' is not installed, so only its metrics are shown"
        return Section(tables=[Table.of(name, name.capitalize(), rows)], notices=[notice])
    try:
        return study.summarise(results)
    except NcdxError:
        raise
    except _MISREAD as error:
        for result in results:  # to find the one at fault
            _read(lambda one: study.summarise([one]), result)
        raise NcdxError(
            f"study={name} cannot set these results side by side, so one may be damaged: "
            f"{_cause(error)}"
        ) from error


def _brief(result: Result) -> dict[str, Any]:
    study = _study(result.study)
    return _read(study.brief, result) if study else {}


def _job_figures(result: Result) -> Sequence[Figure | Table]:
    study = _study(result.study)
    return _read(study.job_figures, result) if study else []


def _read[Answer](reader: Callable[[Result], Answer], result: Result) -> Answer:
    try:
        return reader(result)
    except NcdxError:
        raise
    except _MISREAD as error:
        raise NcdxError(
            f"{result.folder / FILE}: damaged, or not what study={result.study} expects: "
            f"{_cause(error)}"
        ) from error


def _cause(error: Exception) -> str:
    return f"it lacks {error}" if isinstance(error, KeyError) else describe(error)[:200]

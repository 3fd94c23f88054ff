"""A search: trials on some of the items, and then the best trial's job on the others."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from ncdx.config.expand import Choices, Expansion, Request
from ncdx.config.settings import Settings
from ncdx.config.space import Dimension, Numbers, dimensions
from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.interfaces.parameters import spelt
from ncdx.reporting.names import job_names
from ncdx.reporting.results import Result
from ncdx.tables import records_csv

from .holding import HeldOut
from .keys import job_settings
from .plan import Planned, Planner
from .runner import Finished, Invocation, Sweep
from .sampling import Sampler

log = logging.getLogger(__name__)
Ask = Callable[[Choices], list[Request]]
"""The jobs in which some keys have the given values."""


def optimise(invocation: Invocation, expansion: Expansion, written: Choices, ask: Ask) -> Finished:
    space = dimensions(written, expansion.sweep_values)
    request = corners(space, expansion, ask)[0]
    settings = request.launching.optuna
    assert settings
    sampler = Sampler(settings, space, request.settings.job.seed)
    search = _Search(invocation, request, list(space))
    sampler.open(
        "maximize" if search.headline.higher_is_better else "minimize", search.searched_digest
    )
    with Sweep(invocation, request, sampler.trials + 1) as sweep:
        for done in range(0, sampler.trials, settings["n_jobs"]):
            proposed = sampler.ask(min(settings["n_jobs"], sampler.trials - done))
            results = search.try_out(sweep, [_only(ask(choices)) for choices in proposed])
            sampler.tell([search.score(result) for result in results])
            failed = [result for result in results if result.status == "failed"]
            if len(failed) > settings["max_failure_rate"] * len(results):
                raise NcdxError(f"{failed[0].name} failed: {failed[0].reason}")
        return search.finish(sweep)


def replay(invocation: Invocation, requests: Sequence[Request]) -> Finished:
    """The trials of an earlier search."""
    asked = [job_settings(request.settings.job) for request in requests]
    keys = dict.fromkeys(key for each in asked for key in each)
    varied = [key for key in keys if len({each.get(key) for each in asked}) > 1]
    search = _Search(invocation, requests[0], varied)
    with Sweep(invocation, requests[0], len(requests) + 1) as sweep:
        search.try_out(sweep, [request.settings for request in requests])
        return search.finish(sweep)


def corners(space: dict[str, Dimension], expansion: Expansion, ask: Ask) -> list[Request]:
    """The jobs at both ends of every range, which show any bad key or value before the search."""
    ranges = {key: each for key, each in space.items() if isinstance(each, Numbers)}
    lows = ask({key: str(each.low) for key, each in ranges.items()})
    highs = ask({key: str(each.high) for key, each in ranges.items()}) if ranges else []
    expansion.check_keys()
    return lows + highs


def _only(requests: Sequence[Request]) -> Settings:
    if len(requests) > 1:
        raise NcdxError("a trial is one job, but the preset has several arms")
    return requests[0].settings


class _Search:
    def __init__(self, invocation: Invocation, request: Request, keys: list[str]) -> None:
        self._study = study = request.settings.job.study
        if not study.headline:
            raise NcdxError(f"study={study.name} ranks no jobs, so there is nothing to search for")
        self.headline = study.headline
        self._command, self._keys = invocation.command, keys
        self._held_out = HeldOut(Planner().plan_one(request.settings))
        self.searched_digest = self._held_out.trial(request.settings).data.digest
        self._tried: list[tuple[Settings, Result]] = []
        log.info("Searching on %d items, and holding out %d", *self._held_out.counts)

    def score(self, result: Result) -> float | None:
        """The headline; negated, if the data gave the study one that runs the other way."""
        headline = self._study.ranked_by(result.metrics)
        if result.status != "ok" or not headline:
            return None
        value = result.metrics[headline.metric]
        return value if headline.higher_is_better == self.headline.higher_is_better else -value

    def try_out(self, sweep: Sweep, asked: Sequence[Settings]) -> list[Result]:
        trials = [
            self._named(self._held_out.trial(settings), f"trial {number}: ")
            for number, settings in enumerate(asked, len(self._tried) + 1)
        ]
        results = sweep.run_trials(trials, asked)
        self._tried += zip(asked, results, strict=True)
        return results

    def finish(self, sweep: Sweep) -> Finished:
        scores = {at: self.score(result) for at, (_, result) in enumerate(self._tried)}
        scored = {at: score for at, score in scores.items() if score is not None}
        if not scored:
            raise NcdxError(f"no trial has a score: {self._tried[0][1].reason or 'no labels'}")
        choose = max if self.headline.higher_is_better else min
        settings, best = self._tried[choose(scored, key=scored.__getitem__)]
        log.info("Best of %d: %s", len(self._tried), best.name)
        sweep.run([self._named(self._held_out.winner(settings), "")])
        return sweep.finish(self._write(sweep.folder, best))

    def _named(self, planned: Planned, prefix: str) -> Planned:
        settings = job_settings(planned.job)
        params = [key for key in self._keys if key in settings and "." in key]
        values = [f"{key.rpartition('.')[2]}={_rounded(settings[key])}" for key in params]
        name = " ".join([prefix + job_names([settings])[0], *values])
        return replace(planned, name=name, own_command=self._command)

    def _write(self, folder: Path, best: Result) -> list[Path]:
        def params(result: Result) -> dict[str, str]:
            return {
                key: spelt(result.settings[key]) for key in self._keys if key in result.settings
            }

        rows = [
            {"name": result.name, "status": result.status, "score": self.score(result)}
            | params(result)
            for _, result in self._tried
        ]
        best_params = {key: yaml.safe_load(text) for key, text in params(best).items()}
        outcome = {"name": "optuna", "best_params": best_params, "best_value": self.score(best)}
        texts = {
            folder / "trials.csv": records_csv(rows),
            folder / "optimization_results.yaml": yaml.safe_dump(outcome, sort_keys=False),
        }
        for file, text in texts.items():
            write_text(file, text)
        return list(texts)


def _rounded(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else spelt(value)

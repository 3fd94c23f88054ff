"""Optuna proposes the trials of a search."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import prod
from typing import Any, Literal

from ncdx.config.expand import Choices
from ncdx.config.space import Dimension, Numbers
from ncdx.errors import NcdxError, describe

_ITEMS = "ncdx.searched_items"


class Sampler:
    def __init__(self, settings: Mapping[str, Any], space: dict[str, Dimension], seed: int) -> None:
        try:
            import optuna
        except ImportError:
            raise NcdxError(
                "hydra/sweeper=optuna needs the extra: pip install 'ncdx[optuna]'"
            ) from None
        for key in ("n_trials", "n_jobs"):
            if settings[key] < 1:
                raise NcdxError(f"hydra.sweeper.{key} must be at least 1")
        self._optuna, self._settings = optuna, settings
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._distributions = {key: self._distribution(each) for key, each in space.items()}
        self.trials: int = settings["n_trials"]
        self._sampler = self._new_sampler(space, seed)

    def open(self, direction: Literal["minimize", "maximize"], items_digest: str) -> None:
        """A stored study goes on, starting with its best trial so far."""
        if self._settings["direction"] not in (None, direction):
            raise NcdxError(f"hydra.sweeper.direction must be {direction} for this study")
        try:
            self._study = self._optuna.create_study(
                storage=self._settings["storage"],
                study_name=self._settings["study_name"],
                sampler=self._sampler,
                direction=direction,
                load_if_exists=True,
            )
        except Exception as error:
            raise NcdxError(f"cannot use hydra.sweeper.storage: {describe(error)}") from error
        # Its trials may have seen what is now held out.
        if self._study.user_attrs.get(_ITEMS, items_digest) != items_digest:
            raise NcdxError(
                "the stored study searched other items: change hydra.sweeper.study_name"
            )
        self._study.set_user_attr(_ITEMS, items_digest)
        with suppress(ValueError):  # no trial has finished yet
            self._study.enqueue_trial(self._study.best_params)

    def ask(self, count: int) -> list[Choices]:
        self._asked = [self._study.ask(self._distributions) for _ in range(count)]
        return [{key: str(value) for key, value in each.params.items()} for each in self._asked]

    def tell(self, values: Sequence[float | None]) -> None:
        """None is for a trial that was skipped or failed; samplers avoid pruned ones."""
        for trial, value in zip(self._asked, values, strict=True):
            state = self._optuna.trial.TrialState.PRUNED if value is None else None
            with suppress(RuntimeError):  # at its end, the grid tries to stop a loop of Optuna's
                self._study.tell(trial, value, state)

    def _distribution(self, dimension: Dimension) -> Any:
        kinds = self._optuna.distributions
        if not isinstance(dimension, Numbers):
            return kinds.CategoricalDistribution(dimension)
        low, high, step = dimension.low, dimension.high, dimension.step
        if dimension.whole:
            return kinds.IntDistribution(int(low), int(high), dimension.log, int(step or 1))
        return kinds.FloatDistribution(low, high, dimension.log, step)

    def _new_sampler(self, space: dict[str, Dimension], seed: int) -> Any:
        given = {key: each for key, each in self._settings["sampler"].items() if each is not None}
        name = given.pop("_target_").removeprefix("optuna.samplers.")
        if name == "GridSampler":
            given["search_space"] = {key: _grid(key, each) for key, each in space.items()}
            self.trials = min(self.trials, prod(map(len, given["search_space"].values())))
        try:
            return getattr(self._optuna.samplers, name)(**{"seed": seed} | given)
        except (AttributeError, TypeError, ValueError) as error:
            raise NcdxError(f"hydra.sweeper.sampler: {error}") from error


def _grid(key: str, dimension: Dimension) -> list[Any]:
    if not isinstance(dimension, Numbers):
        return dimension
    if not (dimension.step or dimension.whole):
        raise NcdxError(f"a grid cannot cover the interval of {key}: list its values")
    step = dimension.step or 1
    steps = round((dimension.high - dimension.low) / step)
    return [dimension.low + step * number for number in range(steps + 1)]

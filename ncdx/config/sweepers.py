"""The keys of `hydra/sweeper=optuna`.

They are those of Hydra's own plugin, which is tied to an Optuna too old to open a storage.
"""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore

_SAMPLERS: dict[str, dict[str, Any]] = {
    "tpe": {
        "_target_": "optuna.samplers.TPESampler",
        "seed": None,
        "n_startup_trials": 10,
        "n_ei_candidates": 24,
        "multivariate": None,
    },
    "random": {"_target_": "optuna.samplers.RandomSampler", "seed": None},
    "grid": {"_target_": "optuna.samplers.GridSampler", "seed": None},
    "nsgaii": {"_target_": "optuna.samplers.NSGAIISampler", "seed": None, "population_size": 50},
}


@dataclass
class OptunaSettings:
    _target_: str = "hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper"
    defaults: list[Any] = field(default_factory=lambda: ["_self_", {"sampler": "tpe"}])
    sampler: Any = None
    direction: str | None = None
    storage: str | None = None
    study_name: str | None = None
    n_trials: int = 20
    n_jobs: int = 2
    max_failure_rate: float = 0.0
    params: dict[str, str] | None = None


def store_optuna(store: ConfigStore) -> None:
    store.store("optuna", OptunaSettings, group="hydra/sweeper", provider="ncdx", replace=True)
    for name, sampler in _SAMPLERS.items():
        store.store(name, sampler, group="hydra/sweeper/sampler", provider="ncdx", replace=True)

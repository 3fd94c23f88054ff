"""Settings for the commands that take paths and run no sweep."""

from collections.abc import Sequence

from ncdx.errors import NcdxError

from .composer import Composer, is_for_hydra
from .expand import Expansion
from .flags import Flags
from .settings import AXES, PLAIN_KEYS, Settings


def all_settings(
    overrides: Sequence[str], axes: Sequence[str], config_dir: str | None = None
) -> list[Settings]:
    """One for each job that the keys ask for. A key outside `axes` is refused.

    A preset may set other axes. Those of its jobs that differ only there count as one.
    """
    others = {*AXES, *PLAIN_KEYS, "experiment"} - set(axes)
    for key in (override.lstrip("+~").partition("=")[0] for override in overrides):
        if (
            key.partition(".")[0] in others
            or key in ("dataset", "dataset.path")
            or is_for_hydra(key)
        ):
            raise NcdxError(f"{key} does not apply to this command")
    composer = Composer(Flags(config_dir=config_dir))
    distinct: dict[str, Settings] = {}
    for request in Expansion(composer, ["dataset=files", *overrides]).requests():
        if request.launching.launcher or request.launching.optuna:
            raise NcdxError("the preset has a launcher or a sweeper, which only `ncdx run` can use")
        used = [request.config[axis] for axis in axes if axis in request.config]
        distinct.setdefault(repr(used), request.settings)
    return list(distinct.values())

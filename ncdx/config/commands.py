"""Settings for the commands that take paths and run no sweep."""

from collections.abc import Sequence

from ncdx.errors import NcdxError

from .composer import Composer, parse_arguments
from .expand import Expansion
from .settings import Settings


def all_settings(
    overrides: Sequence[str], axes: Sequence[str], config_dir: str | None = None
) -> list[Settings]:
    """One for each job that the keys ask for. A key outside `axes` is refused."""
    flags = ["--config-dir", config_dir] if config_dir else []
    expansion = Expansion(Composer(parse_arguments(flags)), ["dataset=files", *overrides])
    for key in (override.lstrip("+").partition("=")[0] for override in overrides):
        if key.partition(".")[0] not in axes or key in ("dataset", "dataset.path"):
            raise NcdxError(f"{key} does not apply to this command")
    return [request.settings for request in expansion.requests()]

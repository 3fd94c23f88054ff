from dataclasses import dataclass

from ncdx.interfaces import Metric


@dataclass(frozen=True)
class Ncd(Metric):
    """How well two items compress together, by `compressor` and `distance.formula`."""

    name = "ncd"
    uses_compressor = True

"""Shkarin's PPMd, through pyppmd."""

from dataclasses import dataclass
from typing import Literal

lazy import pyppmd

from ncdx.errors import NcdxError
from ncdx.interfaces import param

from .byte_strings import ByteCompressor


@dataclass(frozen=True)
class Ppmd(ByteCompressor):
    """PPMd, given enough memory that its model never restarts."""

    name = "ppmd"
    libraries = ("pyppmd",)
    order: int = param(6, "the longest context: up to 16 for variant I, 64 for H", 2, 64)
    variant: Literal["I", "H"] = param("I", "I as in zip, H as in 7-Zip")
    max_memory_mb: int = param(2048, "the most memory that one model may take", 1, 4000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variant == "I" and self.order > 16:
            raise NcdxError("compressor.order above 16 needs compressor.variant=H")

    @property
    def _memory_per_byte(self) -> int:
        # A repeated symbol can add a context of 12 bytes and a state of 6 at every order.
        return max(128, 20 * self.order)

    def reach(self) -> int:
        return (self.max_memory_mb << 20) // self._memory_per_byte

    def size_of_bytes(self, data: bytes) -> int:
        # Once the model fits, more memory does not change the size.
        memory = min(self.max_memory_mb << 20, max(1 << 20, len(data) * self._memory_per_byte))
        return len(
            pyppmd.compress(data, max_order=self.order, mem_size=memory, variant=self.variant)
        )

"""The settings of the commands that look for copies. Without keys, Hydra is never loaded."""

import argparse
from functools import cached_property

from threadpoolctl import threadpool_limits

from ncdx.distance.copies.judging import COMPRESSORS
from ncdx.distance.copies.tree import Cataloguer
from ncdx.engines.cache import CacheSettings
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import AligningCompressor
from ncdx.registry import create

lazy from .context import CommandContext


class CopyContext:
    def __init__(self, parsed: argparse.Namespace) -> None:
        self._parsed = parsed
        self.keys = {override.lstrip("+").partition("=")[0] for override in parsed.overrides}
        self.aligner: AligningCompressor = create("compressor", COMPRESSORS["image"])
        self.ranks = False
        """Whether the keys set a distance of their own."""
        if self.keys or parsed.config_dir:
            self._follow_keys()
        else:
            self.runtime = Runtime(cache=CacheSettings().open(), progress=True)
        self.cataloguer = Cataloguer(self.aligner, self.runtime)

    def __enter__(self) -> CopyContext:
        # Every product here is small, and BLAS's idle threads would spin on the decoders' cores.
        self._limits = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._limits.restore_original_limits()

    @cached_property
    def full(self) -> CommandContext:
        return CommandContext(self._parsed.overrides, config_dir=self._parsed.config_dir)

    def _follow_keys(self) -> None:
        self.runtime, compressor = self.full.runtime, self.full.job.pipeline.compressor
        axes = {key.partition(".")[0] for key in self.keys} - {"engine", "cache", "dataset"}
        if isinstance(compressor, AligningCompressor):
            self.aligner = compressor
            axes.discard("compressor")
        self.ranks = bool(axes)

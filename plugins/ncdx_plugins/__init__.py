"""ncdx's built-in components. They register as any plugin's do."""

from collections.abc import Iterable

from ncdx import hookimpl
from ncdx.interfaces import Component
from ncdx.studies.built_in import STUDIES

from .classifiers import chance, histogram, knn, mdl, pixels, svm
from .combiners import concat, interleave
from .compressors import (
    bzip2,
    image_codecs,
    lzma,
    ppm,
    ppm2d,
    ppm_dna,
    ppm_series,
    ppmd,
    ppmstar,
    zlib,
    zstd,
)
from .compressors.aligned.compressor import Aligned
from .datasets import digits, photos, scenes, textures
from .linearizers import hilbert, lines, scpo, zorder
from .metrics import hog, ncd, raw_pixels
from .preprocessors import centre, equalize
from .readers import arrays, pictures, sequences
from .transforms import intensity, spatial
from .trees import component_trees, sieve

Components = Iterable[type[Component]]


@hookimpl
def ncdx_compressors() -> Components:
    return [
        ppm.Ppm,
        ppm2d.Ppm2d,
        ppm_dna.PpmDna,
        ppm_series.PpmSeries,
        ppmstar.PpmStar,
        Aligned,
        ppmd.Ppmd,
        bzip2.Bzip2,
        zlib.Zlib,
        lzma.Lzma,
        zstd.Zstd,
        image_codecs.LosslessJpeg,
        image_codecs.JpegLs,
        image_codecs.JpegXl,
    ]


@hookimpl
def ncdx_linearizers() -> Components:
    return [lines.Row, lines.Column, hilbert.Hilbert, scpo.Scpo, lines.Snake, zorder.ZOrder]


@hookimpl
def ncdx_trees() -> Components:
    return [sieve.Sieve, component_trees.MaxTree, component_trees.MinTree]


@hookimpl
def ncdx_combiners() -> Components:
    return [concat.Concat, interleave.Interleave]


@hookimpl
def ncdx_classifiers() -> Components:
    return [knn.Knn, svm.Svm, mdl.Mdl, histogram.Histogram, pixels.Pixels, chance.Random]


@hookimpl
def ncdx_datasets() -> Components:
    return [textures.Textures, digits.Digits, scenes.Scenes, photos.Photos]


@hookimpl
def ncdx_preprocessors() -> Components:
    return [centre.Centre, equalize.Equalize]


@hookimpl
def ncdx_transforms() -> Components:
    return spatial.TRANSFORMS + intensity.TRANSFORMS


@hookimpl
def ncdx_metrics() -> Components:
    return [ncd.Ncd, raw_pixels.RawPixels, hog.Hog]


@hookimpl
def ncdx_studies() -> Components:
    return STUDIES


@hookimpl
def ncdx_readers() -> Components:
    return [pictures.Pictures, sequences.Fasta, sequences.Fastq, arrays.Arrays]

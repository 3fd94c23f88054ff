"""Rebuild the codebooks of `ppm2d`: `python -m tools.codebooks OUT.npz`.

They are learnt without labels, by spherical k-means on whitened patches (Coates and Ng, 2012) of
photographs that scikit-image ships and that are CC0 or in the public domain. Saved models depend
on the shipped file, and rounding differs between machines, so replace it only with a new format.
"""

import sys

import numpy as np

from ncdx import pixels
from ncdx_plugins.compressors.ppm2d.words import CODEBOOKS, TURNS, UNIT, all_turns
from ncdx_plugins.datasets.photos import read_photo

COLOUR = "astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "ihc.png"
GREY = "camera.png", "brick.png", "grass.png", "gravel.png"
SIDES = 32, 48, 64, 96, 128
PATCHES_A_SCALE = 1600
ROUNDS = 15


def sample_patches(book, random):
    patches = []
    for file in COLOUR if book.channels == 3 else COLOUR + GREY:
        photo = read_photo(file) if book.channels == 3 else pixels.to_grey(read_photo(file))
        for side in SIDES:
            small = pixels.rescale(photo, side / np.sqrt(photo.shape[0] * photo.shape[1]))
            inner = book.patches(np.atleast_3d(small)[None], book.width)[0, 2:-2, 2:-2]
            rows, columns = random.integers(inner.shape[:2], size=(PATCHES_A_SCALE, 2)).T
            patches.append(inner[rows, columns])
    patches = random.permutation(np.concatenate(patches))
    if book.channels == 3:
        # So few photos have few hues: shuffling the channels of half the patches gives the rest.
        orders = np.tile(np.arange(3), (len(patches[::2]), 1, 1, 1))
        patches[::2] = np.take_along_axis(patches[::2], random.permuted(orders, axis=3), 3)
    return patches.astype(np.float32)


def whitening(vectors, turns, floor):
    """Averaged over the turns, so that whitening and turning commute."""
    covariance = vectors.T @ vectors / len(vectors)
    covariance = np.mean([covariance[np.ix_(turn, turn)] for turn in turns], axis=0)
    values, axes = np.linalg.eigh(covariance)
    return (axes / np.sqrt(values + floor)) @ axes.T


def centres(vectors, turns, count):
    """Spherical k-means in which each centre also stands for its turns."""

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    found = unit(vectors[np.linalg.norm(vectors, axis=1) > 1][:count])
    for _ in range(ROUNDS):
        responses = vectors @ np.concatenate([found[:, turn] for turn in turns]).T
        turn, centre = np.divmod(responses.argmax(axis=1), count)
        turned_back = np.take_along_axis(vectors, np.argsort(turns, axis=1)[turn], 1)
        np.add.at(found, centre, turned_back * responses.max(axis=1, keepdims=True))
        found = unit(found)
    return found


def whole_numbers(filters):
    """Rounded so that each sums to exactly 0, and so ignores a patch's brightness."""
    exact = UNIT * (filters - filters.mean(axis=1, keepdims=True))
    floors = np.floor(exact)
    rank = np.argsort(np.argsort(floors - exact, axis=1), axis=1)
    return (floors + (rank < -floors.sum(axis=1, keepdims=True))).astype(np.int16)


def learn(book):
    patches = sample_patches(book, np.random.default_rng(0))
    shape, vectors = patches.shape[1:], patches.reshape(len(patches), -1)
    vectors -= vectors.mean(axis=1, keepdims=True)
    vectors /= np.sqrt(vectors.var(axis=1, keepdims=True) + 10)
    turns = all_turns(np.arange(vectors.shape[1]).reshape(1, *shape)).reshape(TURNS, -1)
    whiten = whitening(vectors, turns, 0.3 if book.channels == TURNS else 0.1)
    filters = centres(vectors @ whiten, turns, book.filters) @ whiten
    return whole_numbers(filters).reshape(-1, *shape)


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], **{name: learn(book) for name, book in CODEBOOKS.items()})

"""Finds the affine map that lays one picture over another. Maps are between unit squares."""

import itertools

import numpy as np

from ncdx.filters import detail, likeness, resized, smoothed
from ncdx.interfaces import Array, Sketch

from .pictures import Shape, shrunk_for, side_of, warped

_MATCHES = 40
_GLANCE = 16
_MOST_ZOOM = 5.0
_SYMMETRIES = list(itertools.product((False, True), repeat=3))
_STEPS = 16


def registered(source: Sketch, target: Sketch, plane: Array) -> Array | None:
    """From the target to the source; None if nothing fits. `plane` is the target, to fit on."""
    if min(*plane.shape, *source.picture.shape) < 8:
        return None
    wanted = detail(smoothed(plane))
    best_fit, best = 0.2, None
    for guess in (*_by_frames(source, target, plane), *_by_points(source, target)):
        if plausible(guess):
            small = shrunk_for(source.picture, guess, plane.shape)
            fit = likeness(detail(smoothed(warped(small, guess, plane.shape))), wanted)
            if fit > best_fit:
                best_fit, best = fit, (small, guess)
            if fit > 0.9999:
                return guess
    return None if best is None else _refined(*best, plane)


def plausible(transform: Array) -> bool:
    stretches = np.linalg.svd(transform[:2, :2], compute_uv=False)
    return bool(stretches[0] < _MOST_ZOOM and stretches[1] > 1 / _MOST_ZOOM)


def box_matrix(box: Array) -> Array:
    """From a sketch's picture to its whole image."""
    left, top, right, bottom = box
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def _by_frames(source: Sketch, target: Sketch, plane: Array) -> list[Array]:
    """Frame on frame, in the best of the eight turns and reflections. It needs no key points."""
    theirs, ours = (resized(each, (_GLANCE, _GLANCE)) for each in (source.picture, plane))
    theirs, ours = detail(theirs), detail(ours)
    fits = [
        np.vdot((theirs.T if swap else theirs)[:: -1 if up else 1, :: -1 if back else 1], ours)
        for swap, up, back in _SYMMETRIES
    ]
    guesses = []
    if max(fits) > 0.4 * np.linalg.norm(theirs) * np.linalg.norm(ours):
        swap, up, back = _SYMMETRIES[int(np.argmax(fits))]
        flips = np.array([[1 - 2 * back, 0, back], [0, 1 - 2 * up, up], [0, 0, 1]], float)
        guesses.append(flips[[1, 0, 2]] if swap else flips)
    if np.abs(source.box - target.box).max() > 0.01:  # a plain sky may be cut off one alone
        guesses.append(np.linalg.inv(box_matrix(source.box)) @ box_matrix(target.box))
    return guesses


def _by_points(source: Sketch, target: Sketch) -> list[Array]:
    """Each pair of like points proposes a similarity, and the one with most support is fitted."""
    if not (len(source.places) and len(target.places)):
        return []
    alike = target.descriptors.astype(np.float32) @ source.descriptors.astype(np.float32).T
    ours = np.argsort(-alike.max(axis=1), kind="stable")[:_MATCHES]
    theirs = alike[ours].argmax(axis=1)
    flipped = target.mirrored[ours] != source.mirrored[theirs]
    starts, axes = (
        np.where(flipped, each[ours].conj(), each[ours]) for each in (target.places, target.axes)
    )
    ends, turns = source.places[theirs], source.axes[theirs] / axes
    reach = turns[:, None] * (starts - starts[:, None])
    misses = np.abs(ends[:, None] + reach - ends)
    agree = (misses < 0.02 + 0.2 * np.abs(reach)) & (flipped[:, None] == flipped)
    agree &= np.abs(turns / turns[:, None] - 1) < 0.4
    guesses: list[Array] = []
    for _ in range(2):  # the first may be a caption's
        proposer = int(agree.sum(axis=1).argmax())
        support = agree[proposer].copy()
        if len(set(theirs[support].tolist())) < 2 + len(guesses):
            break
        turn, shift = _similarity(starts[support], ends[support])
        linear = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        moved = np.eye(3)
        moved[:2, :2] = linear * [1, -1 if flipped[proposer] else 1]
        moved[:2, 2] = shift.real, shift.imag
        to_source = np.linalg.inv(_centring(source.picture.shape))
        guesses.append(to_source @ moved @ _centring(target.picture.shape))
        agree[support] = agree[:, support] = False
    return guesses


def _similarity(starts: Array, ends: Array) -> tuple[complex, complex]:
    """The turn and shift that take starts to ends, with little weight on those that miss."""
    weights = np.ones(len(starts))
    for _ in range(4):
        weights /= weights.sum()
        start, end = weights @ starts, weights @ ends
        spread = weights * (starts - start).conj()
        turn = spread @ (ends - end) / (spread @ (starts - start) + 1e-12)
        weights = 1 / (1e-4 + np.abs(turn * (starts - start) + end - ends) ** 2)
    return complex(turn), complex(end - turn * start)


def _centring(shape: Shape) -> Array:
    """From the unit square to the units of key points."""
    width, height = shape[1] / side_of(shape), shape[0] / side_of(shape)
    return np.array([[width, 0, -width / 2], [0, height, -height / 2], [0, 0, 1]])


def _refined(source: Array, transform: Array, plane: Array) -> Array | None:
    """Gauss-Newton steps on the pictures' detail, discounting what differs, such as a caption."""
    height, width = plane.shape
    wanted = detail(smoothed(plane))[1:-1, 1:-1]
    rows, columns = np.mgrid[3 : height - 3, 3 : width - 3].astype(np.float32) + 0.5
    y, x = rows / height, columns / width
    for _ in range(_STEPS):
        seen = detail(smoothed(warped(source, transform, plane.shape)))
        across = (seen[1:-1, 2:] - seen[1:-1, :-2]) * (width / 2)
        down = (seen[2:, 1:-1] - seen[:-2, 1:-1]) * (height / 2)
        inside = np.isfinite(across + down)
        if inside.sum() < 16:
            return None
        dx, dy, at_x, at_y, has, wants = (
            each[inside] for each in (across, down, x, y, seen[1:-1, 1:-1], wanted)
        )
        gain = np.abs(wants).sum() / (np.abs(has).sum() + 1e-6)
        errors = wants / (gain + 1e-6) - has
        slopes = np.stack([dx * at_x, dx * at_y, dx, dy * at_x, dy * at_y, dy, has])
        weighted = slopes / (errors**2 + 9 * np.abs(errors).mean() ** 2 + 1e-6)
        normal = (weighted @ slopes.T).astype(float)
        damping = np.diag(1e-4 * normal.diagonal() + 1e-6)
        step = np.linalg.solve(normal + damping, weighted @ errors)[:6].reshape(2, 3)
        transform = transform @ (np.eye(3) + np.vstack([step, np.zeros(3)]))
        corners = step @ [[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]]
        if np.abs(corners).max() * max(height, width) < 0.04:
            break
    return transform if plausible(transform) else None

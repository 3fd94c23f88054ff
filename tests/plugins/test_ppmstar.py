import itertools
import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ncdx
from ncdx_plugins.compressors.ppmstar import PpmStar, layout
from ncdx_plugins.compressors.ppmstar.models import Strings, Workspace
from ncdx_plugins.datasets.photos import read_photo
from tests.arithmetic import measure

OPTIONS = ("local_order", "secondary_escapes", "update_exclusion")
VARIANTS = [
    PpmStar(**dict(zip(OPTIONS, choice, strict=True)))
    for choice in itertools.product([True, False], repeat=3)
]
FULL, PLAIN = VARIANTS[0], VARIANTS[-1]
PHOTO = read_photo("camera.png")[100:265, 150:397].T.ravel()


def string(text):
    return np.frombuffer(text.encode(), np.uint8)


def repetitive_strings(seed, count, longest, dtype=np.uint8):
    """Few letters or many, with runs and copied stretches."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        letters = random.integers(0, np.iinfo(dtype).max + 1, random.choice([1, 2, 3, 6, 200]))
        text, length = [], random.integers(0, longest)
        while len(text) < length:
            text += random.choice(letters, random.integers(1, 9)).tolist() * random.choice(
                [1, 1, 3]
            )
            text += text[random.integers(len(text)) :][: random.integers(0, 12)]
        yield np.array(text[:length], dtype)


def bits_by_definition(text, alphabet):
    """Cleary and Teahan's PPM* with escape method C and exclusions, by searching the text."""
    bits = 0
    for now, symbol in enumerate(text):
        contexts = []
        for order in range(now):
            places = range(order, now)
            seen = Counter(
                text[at] for at in places if text[at - order : at] == text[now - order : now]
            )
            if seen:
                contexts.append(seen)
            if len(seen) <= 1:  # the shortest deterministic context, or none longer matches
                break
        excluded = set()
        for seen in reversed(contexts):
            total = len(seen) + sum(count for each, count in seen.items() if each not in excluded)
            bits -= math.log2(seen.get(symbol, len(seen)) / total)
            if symbol in seen:
                break
            excluded |= set(seen)
        else:
            bits += math.log2(alphabet - len(excluded))
    return bits


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_plain_variant_is_the_definition(dtype):
    for text in repetitive_strings(0, 120, 150, dtype):
        expected = bits_by_definition(text.tolist(), np.iinfo(dtype).max + 1)
        assert 8 * PLAIN.size(text) == pytest.approx(expected, abs=1e-9)


def next_symbol_weights(compressor, text, dtype):
    """The model's whole distribution, as integers. It is asked without knowing what comes next."""
    model = compressor.pool([[np.array(text, dtype)]])
    sizes = model.state[0].sizes_after(EVERY_SYMBOL[dtype])
    probabilities = 2 ** (8 * (model.sizes[0] - sizes))
    assert probabilities.sum() == pytest.approx(1, abs=1e-6)
    return dict(enumerate(np.ceil(probabilities * 2**40).astype(int).tolist()))


EVERY_SYMBOL = {
    dtype: Strings(list(np.arange(np.iinfo(dtype).max + 1, dtype=dtype)[:, None]))
    for dtype in (np.uint8, np.uint16)
}
MIXED = np.concatenate([string("abracadabra " * 3 + "a" * 30), PHOTO[:60], PHOTO[20:50]])


@pytest.mark.parametrize(
    ("compressor", "text"),
    [
        *((variant, MIXED) for variant in VARIANTS),
        (FULL, np.concatenate([np.arange(256, dtype=np.uint8), PHOTO[:300]])),
        (FULL, np.array([65535, 256, 65535, 256, 0, 256], np.uint16)),
    ],
)
def test_an_arithmetic_coder_decodes_it_in_the_reported_size(compressor, text):
    def run(coder, source):
        done = []
        for symbol in source or [None] * len(text):
            done.append(
                coder.choose(next_symbol_weights(compressor, done, text.dtype.type), symbol)
            )
        return done

    _, written = measure(run, text.tolist())
    assert written == pytest.approx(compressor.size(text), abs=2)


@pytest.mark.parametrize("compressor", VARIANTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_restored_model_gives_exactly_the_size_of_the_joined_pair(compressor, dtype):
    texts = [*repetitive_strings(1, 8, 1500, dtype), PHOTO[:3000].astype(dtype), np.zeros(0, dtype)]
    batch = compressor.prepare(texts)
    expected = [[compressor.size(np.concatenate([x, y])) for y in texts] for x in texts]
    assert compressor.joint_sizes(batch, batch).tolist() == expected


def test_a_class_model_serves_many_threads_and_other_processes():
    members = [PHOTO[:9000], PHOTO[20_000:29_000]]
    queries = [PHOTO[at : at + at // 20] for at in range(1000, 33_000, 2000)]
    model = FULL.pool([members])
    expected = [FULL.size(np.concatenate([*members, query])) for query in queries]

    def size_after(query):
        return FULL.joint_sizes(model, FULL.prepare([query])).item()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(size_after, queries)) == expected
    sent = pickle.loads(pickle.dumps(model))
    assert FULL.joint_sizes(sent, FULL.prepare(queries)).tolist() == [expected]


def test_strings_of_two_depths_are_joined_at_the_greater():
    texts = [PHOTO[:50], PHOTO[:50].astype(np.uint16) * 257]
    batch = FULL.prepare(texts)
    expected = [[FULL.joint_size(x, y) for y in texts] for x in texts]
    assert FULL.joint_sizes(batch, batch).tolist() == expected


def test_a_16_bit_symbol_is_one_symbol():
    text = np.random.default_rng(0).permutation(65536)[:1000].astype(np.uint16)
    assert FULL.size(text[:1]) == 2
    assert PLAIN.size(text[text % 7]) == PLAIN.size(text % 7)


def test_it_sees_a_copy_that_ppm_does_not():
    assert FULL.joint_size(PHOTO, PHOTO) / FULL.size(PHOTO) - 1 < 0.02
    text = np.random.default_rng(0).integers(97, 123, 300_000, np.uint8)
    edited = np.concatenate([text[:150_000], string("!"), text[150_001:]])
    assert ncdx.ncd(text.tobytes(), edited.tobytes(), FULL) < 0.001
    assert (
        ncdx.ncd(text.tobytes(), edited.tobytes(), ncdx.create("compressor", "ppm", order=2)) > 0.9
    )


def fibonacci_word(length):
    before, word = [0], [0, 1]
    while len(word) < length:
        before, word = word, word + before
    return word[:length]


@pytest.mark.parametrize("compressor", [FULL, PLAIN])
def test_hard_strings_stay_within_the_models_room(compressor):
    """At this length, work that grew as its square would not finish."""
    length, random = 150_000, np.random.default_rng(0)
    run = [0] * (length // 3)
    for text, most_bits in [
        (np.zeros(length), 0.01),
        (np.arange(length) % 7, 0.01),
        ([*run, 1, *run, 2, *run], 0.2),
        (fibonacci_word(length), 0.02),
        *((random.integers(0, n, length), math.log2(n) + 1.5) for n in (2, 5, 256)),
    ]:
        workspace = Workspace(len(text))
        size = workspace.build(np.array(text, np.uint8), compressor._options)
        assert 0 < 8 * size / length < most_bits
        assert len(workspace.used()) < layout.most_words(len(text)) - (1 << 15)


def test_each_refinement_is_worth_something_on_a_photo():
    sizes = [PpmStar(**{name: False}).size(PHOTO) for name in OPTIONS]
    assert FULL.size(PHOTO) < min(sizes) <= max(sizes) < PLAIN.size(PHOTO)

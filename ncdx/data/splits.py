"""The names that data's own splits go by."""

import re
from collections.abc import Sequence

_WORDS = {
    word: split
    for split, words in {
        "train": "train training trn trainval",
        "validation": "val vali valid validate validation validating dev devel development",
        "test": "test tests testing tst t10k eval evaluation holdout",
    }.items()
    for word in words.split()
}
_ENDINGS = r"(sets?|data|dataset|split|images?|imgs?)?\d*"


def split_named_in(name: str) -> str | None:
    """The split that a word of the name stands for, as in `seg_train` or `ValidationSet2017`."""
    for word in re.split(r"[^a-z0-9]+", name.lower()):
        for stem in _WORDS:
            if word.startswith(stem) and re.fullmatch(_ENDINGS, word.removeprefix(stem)):
                return _WORDS[stem]
    return None


def with_a_test_split(splits: Sequence[str]) -> list[str]:
    """Where nothing else is held out, the validation items are the test items."""
    if "test" in splits:
        return list(splits)
    return ["test" if split == "validation" else split for split in splits]

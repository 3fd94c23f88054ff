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
_SPLIT_WORD = re.compile(rf"({'|'.join(_WORDS)})(sets?|data|dataset|split|images?|imgs?)?\d*")


def split_named_in(name: str) -> str | None:
    """The split that a word of the name stands for, as in `seg_train` or `ValidationSet2017`."""
    for word in re.split(r"[^a-z0-9]+", name.lower()):
        if found := _SPLIT_WORD.fullmatch(word):
            return _WORDS[found[1]]
    return None


def is_usual_name(name: str) -> bool:
    """Whether the whole name is a split's, as `Test2017` is and `test_tube` is not."""
    return bool(_SPLIT_WORD.fullmatch(re.sub(r"[^a-z0-9]", "", name.lower())))


def with_a_test_split(splits: Sequence[str]) -> list[str]:
    """Where nothing else is held out, the validation items are the test items."""
    if "test" in splits:
        return list(splits)
    return ["test" if split == "validation" else split for split in splits]

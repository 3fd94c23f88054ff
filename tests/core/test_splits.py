import numpy as np
import pytest

from ncdx.data.indexed import IndexedDataset
from ncdx.errors import Incompatible
from ncdx.interfaces import Dataset
from ncdx.studies.splits import TRAIN_ONLY, UNUSED, Holdout, KFold, Shots


def indexed(labels, groups=None, splits=None, seed=0):
    items = list(np.random.default_rng(seed).integers(0, 256, (len(labels), 16), np.uint8))
    names, groups = map(str, range(len(labels))), None if groups is None else list(map(str, groups))
    return IndexedDataset(Dataset(items, list(names), list(map(str, labels)), groups, splits))


def test_each_repeat_of_kfold_is_stratified_afresh_and_the_first_is_the_plain_one():
    data = indexed(np.arange(60) % 3)
    splits = KFold(folds=5, repeats=4).splits(data, seed=7)
    assert (splits[0] == KFold(folds=5).assign(data, 7)).all()
    others = KFold(folds=5, repeats=4).splits(data, seed=8)
    assert len(np.unique(np.vstack([splits, others]), axis=0)) == 8
    for split in splits:
        assert set(np.bincount(split * 3 + data.labels)) == {4}


@pytest.mark.parametrize("groups", [None, np.arange(90) % 18, np.arange(90) // 9], ids=str)
@pytest.mark.parametrize("test_per_class", [None, 4])
def test_shots_test_the_same_items_whatever_the_count_and_seed(groups, test_per_class):
    data = indexed(np.arange(90) % 3, groups)
    drawn = {
        (shots, seed): Shots(shots=shots, test_per_class=test_per_class).splits(data, seed)
        for shots in (1, 3, 10)
        for seed in (0, 1)
    }
    tested = drawn[1, 0][0] == 0
    assert np.bincount(data.labels[tested]).tolist() == [test_per_class or 15] * 3
    for (shots, _), splits in drawn.items():
        assert ((splits == 0) == tested).all()
        for split in splits:
            assert np.bincount(data.labels[split == TRAIN_ONLY]).tolist() == [shots] * 3
            assert not set(data.units[split == TRAIN_ONLY]) & set(data.units[tested])
    assert len(np.unique(np.vstack([drawn[3, 0], drawn[3, 1]]), axis=0)) == 10
    assert (drawn[10, 0][drawn[3, 0] == TRAIN_ONLY] == TRAIN_ONLY).all()


def test_shots_do_not_depend_on_the_order_of_the_files():
    data, shuffle = indexed(np.arange(40) % 2), np.random.default_rng(0).permutation(40)
    shuffled = IndexedDataset(data.data.take(shuffle))
    assert (Shots().splits(shuffled, 0) == Shots().splits(data, 0)[:, shuffle]).all()


def test_shots_keep_the_datas_own_test_split_and_draw_none_of_its_groups():
    data = indexed(np.arange(20) % 2, [*range(19), 0], ["train"] * 14 + ["test"] * 6)
    splits = Shots(shots=6).splits(data, 0)
    assert (splits[:, 14:] == 0).all()
    assert (splits[:, :14] < 0).all()
    assert (splits[:, 0] == UNUSED).all()


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        (Shots(shots=4), "cv.shots is 4, but the class '1' has only 3 items"),
        (Shots(shots=1, test_per_class=6), "cv.test_per_class is 6, but the class '1' has only 5"),
        (KFold(folds=7), "cv.folds is 7, but the class '1' has 6 items"),
        (Holdout(train_per_class=6), "cv.train_per_class is 6, but the class '1' has only 6"),
        (Holdout(train_per_class=3, test_per_class=4), "cv.test_per_class 4, but the class '1'"),
    ],
)
def test_a_count_that_a_class_cannot_meet_is_incompatible(scheme, message):
    with pytest.raises(Incompatible, match=message):
        scheme.splits(indexed([0] * 20 + [1] * 6), 0)


def test_shots_refuse_a_class_that_is_one_group():
    with pytest.raises(Incompatible, match="any of the class '1'"):
        Shots(shots=1).splits(indexed([0, 0, 0, 1, 1, 1], [0, 1, 2, 3, 3, 3]), 0)

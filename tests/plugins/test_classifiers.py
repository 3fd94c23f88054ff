import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import rotate
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC

import ncdx
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.models import training
from ncdx.models.fold import FoldView
from ncdx_plugins.classifiers.knn import vote
from ncdx_plugins.classifiers.part_weights import learn_weights
from tests.helpers import stripes

IMAGES, LABELS = stripes(30, noise=130, side=12)
TRAIN, TEST, KNOWN = IMAGES[:60], IMAGES[60:], np.array(LABELS[:60])


def predictions(name, train=TRAIN, labels=KNOWN, compressor=None, **params):
    model = ncdx.NCDClassifier(compressor, classifier=ncdx.create("classifier", name, **params))
    return model.fit(train, labels).predict(TEST).tolist()


@pytest.mark.parametrize("k", [1, 3, 7])
def test_knn_agrees_with_scikit_learn_where_nothing_ties(k):
    two = KNOWN != "class2"
    train = [image for image, kept in zip(TRAIN, two, strict=True) if kept]
    oracle = KNeighborsClassifier(k, metric="precomputed").fit(
        ncdx.pairwise_distances(train), KNOWN[two]
    )
    assert (
        predictions("knn", train, KNOWN[two], k=k)
        == oracle.predict(ncdx.pairwise_distances(TEST, train)).tolist()
    )


def test_hubness_follows_its_definition():
    near = np.sort(ncdx.pairwise_distances(TRAIN, None, "ppm"), axis=1)[:, 1:11].mean(axis=1)
    corrected = ncdx.pairwise_distances(TEST, TRAIN, "ppm") - near / 2
    expected = KNOWN[corrected.argmin(axis=1)].tolist()
    assert predictions("knn", compressor="ppm", hubness=True) == expected
    assert predictions("knn", compressor="ppm") != expected


def fold_of(compressor=None, groups=None):
    """The training and the test images, as a classifier gets them."""
    data = ncdx.Dataset(IMAGES, [str(at) for at in range(90)])
    pipeline = Pipeline(compressor).resolved("image")
    space = MetricSpace(PreparedItems(pipeline, data, Runtime()))
    labels = np.unique(KNOWN, return_inverse=True)[1]
    groups = np.arange(60) if groups is None else groups
    return FoldView(space, np.arange(60), labels, groups, 0, test=np.arange(60, 90))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("knn", {}),
        ("knn", {"k": 4}),
        ("knn", {"k": 7, "weights": "distance", "hubness": True}),
        ("svm", {}),
        ("svm", {"loss": "squared"}),
        ("mdl", {}),
    ],
)
def test_the_highest_score_is_the_prediction_and_its_lead_tells_how_sure(name, params):
    classifier, fold = ncdx.create("classifier", name, **params), fold_of()
    state = classifier.fit(fold)
    scores, predicted = classifier.scores(fold, state), classifier.predict(fold, state)
    assert scores.shape == (30, 3)
    assert np.array_equal(scores.argmax(axis=1), predicted)
    assert len(np.unique(np.diff(np.sort(scores))[:, -1])) > 20


def test_the_nearest_neighbours_scores_are_the_distances_to_each_class():
    knn, fold = ncdx.create("classifier", "knn"), fold_of()
    distances = fold.distances(fold.test, fold.train)
    nearest = np.column_stack([distances[:, fold.labels == each].min(axis=1) for each in range(3)])
    expected = np.minimum(nearest, np.sort(distances)[:, 24:25])
    assert knn.scores(fold, knn.fit(fold)) == pytest.approx(-expected, abs=1e-8)


def test_an_svm_keeps_the_scores_of_its_cross_validation():
    state = ncdx.create("classifier", "svm").fit(fold_of())
    assert np.array_equal(state["held_out_scores"].argmax(axis=1), state["held_out"])


def test_votes():
    labels = np.array([[2, 0, 0, 2], [1, 0, 0, 0]])
    distances = np.array([[0.1, 0.2, 0.3, 0.4], [0.1, 0.8, 0.8, 0.9]])
    assert vote(labels, distances, weighted=False).tolist() == [2, 0]
    assert vote(labels, distances, weighted=True).tolist() == [2, 1]
    assert vote(
        np.array([[1, 0, 0]]), np.array([[0.5, np.inf, np.inf]]), weighted=False
    ).tolist() == [1]


def test_tied_distances_do_not_depend_on_order():
    texts, labels = ["ab", "ba", "ac", "ca"], ["w", "x", "y", "z"]
    answers = set()
    for seed in range(6):
        order = np.random.default_rng(seed).permutation(4)
        model = ncdx.NCDClassifier(
            lambda data: data, classifier=ncdx.create("classifier", "knn", k=3)
        )
        answers.add(
            model.fit([texts[at] for at in order], [labels[at] for at in order]).predict(["zz"])[0]
        )
    assert len(answers) == 1


def test_k_is_chosen_by_leave_one_out():
    model = ncdx.NCDClassifier(classifier=ncdx.create("classifier", "knn", k="auto")).fit(
        TRAIN, KNOWN
    )
    distances, codes = ncdx.pairwise_distances(TRAIN), np.unique(KNOWN, return_inverse=True)[1]
    order = np.argsort(distances, axis=1)[:, 1:]
    ranked = np.take_along_axis(distances, order, 1)
    errors = {
        k: np.sum(vote(codes[order[:, :k]], ranked[:, :k], False) != codes)
        for k in (1, 3, 5, 7, 9, 15, 25)
    }
    assert model.model_.state["k"] == min(errors, key=errors.get)


def test_svm_is_scikit_learns_on_one_minus_ncd():
    distances = ncdx.pairwise_distances(TRAIN)
    oracle = OneVsRestClassifier(SVC(kernel="precomputed", C=4 / distances.mean())).fit(
        1 - distances, KNOWN
    )
    expected = oracle.predict(1 - ncdx.pairwise_distances(TEST, TRAIN))
    assert predictions("svm", C=4, diagonal="one", spectrum="keep") == expected.tolist()


def test_the_default_svm_works_in_the_kernels_positive_eigenspace():
    distances = ncdx.pairwise_distances(TRAIN, None, "ppm")
    floor = np.quantile(np.sort(distances, axis=1)[:, 1], 0.05)
    spread = np.maximum(distances - floor, 0).mean()
    known, asked = (
        1 - np.maximum(block - floor, 0) / spread
        for block in (distances, ncdx.pairwise_distances(TEST, TRAIN, "ppm"))
    )
    values, vectors = np.linalg.eigh(known)
    assert values[0] < 0
    to_features = vectors[:, values > 0] / np.sqrt(values[values > 0])
    oracle = OneVsRestClassifier(SVC(kernel="linear", C=4)).fit(known @ to_features, KNOWN)
    assert predictions("svm", compressor="ppm", C=4) == oracle.predict(asked @ to_features).tolist()


@pytest.mark.parametrize("group_size", [1, 4])
def test_the_squared_loss_is_ridge_regression_and_holds_out_whole_groups(group_size):
    fold = fold_of(groups=np.arange(60) // group_size)
    svm = ncdx.create("classifier", "svm", loss="squared", diagonal="one", C=4)
    state, distances = svm.fit(fold), fold.distances(np.arange(90), fold.train)
    kernel = -distances / distances[:60].mean()
    kernel = KernelCenterer().fit(kernel[:60]).transform(kernel)
    values, vectors = np.linalg.eigh(kernel[:60])
    features = kernel @ (vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9]))
    wanted, ridge = 2 * np.eye(3)[fold.labels] - 1, Ridge(alpha=1 / 4)
    expected = ridge.fit(features[:60], wanted).predict(features[60:])
    assert svm.scores(fold, state) == pytest.approx(expected, abs=1e-6)
    held_out = cross_val_predict(
        ridge, features[:60], wanted, groups=fold.groups, cv=LeaveOneGroupOut()
    )
    assert state["held_out_scores"] == pytest.approx(held_out, abs=1e-6)


def test_weights_go_to_the_part_that_tells_the_classes_apart():
    random, labels = np.random.default_rng(0), np.arange(80) % 4
    points = random.normal(size=(5, 80, 10))
    points[2] += 3 * np.eye(4, 10)[labels]
    points[3] *= 100
    points[4] = 0
    by_part = np.array([cdist(each, each, "sqeuclidean") for each in points], np.float32)
    shares = learn_weights(by_part, labels) * by_part.mean(axis=(1, 2))
    assert shares.sum() == pytest.approx(1)
    assert shares[2] > 0.6
    assert shares[4] == 0


WORDS = ncdx.create("compressor", "ppm2d", preset="words")


@pytest.mark.parametrize("metric", ["ncd", "hog"])
def test_tilts_are_training_on_rotated_copies(metric):
    def scores(images, labels, tilts):
        svm = ncdx.create("classifier", "svm", loss="squared", C=4, tilts=tilts)
        fitted = ncdx.NCDClassifier(classifier=svm, metric=metric).fit(images, labels).model_
        return fitted._scores(fitted._testing(ncdx.Dataset(TEST, LABELS[60:]), Runtime()))

    few, labels = TRAIN[:6], LABELS[:6]
    copies = [
        rotate(each, angle, reshape=False, order=1, mode="nearest")
        for angle in (-12, 12)
        for each in few
    ]
    assert scores(few, labels, "auto") == pytest.approx(scores(few + copies, labels * 3, ()))
    assert scores(few, labels, "auto") != pytest.approx(scores(few, labels, ()))


def test_parts_are_the_same_whether_held_or_summed_tile_by_tile(monkeypatch):
    fold, weights = fold_of(WORDS), np.arange(29.0)
    batch = WORDS.prepare(IMAGES)
    joint = WORDS.part_sizes(batch, batch)
    expected = (joint - (batch.doubled[:, :, None] + batch.doubled[:, None]) / 2)[:, 60:, :60]
    assert fold.part_distances(fold.test, fold.train) == pytest.approx(expected, abs=1e-3)
    held = fold.weighted_distances(fold.test, fold.train, weights)
    assert held == pytest.approx(np.tensordot(weights, expected, 1), rel=1e-5)
    assert np.array_equal(
        fold.distances(fold.test, fold.train), ncdx.pairwise_distances(TEST, TRAIN, WORDS)
    )
    monkeypatch.setattr("ncdx.distance.space.free_memory", lambda: 0)
    assert np.array_equal(fold_of(WORDS).weighted_distances(fold.test, fold.train, weights), held)


def test_best_learns_that_colour_alone_matters_and_caches_its_parts(cli, tmp_path):
    for at, image in enumerate(IMAGES[:36]):
        tint = np.roll([1, 0.9, 0.9], at // 3 % 2)
        (tmp_path / str(at // 3 % 2)).mkdir(exist_ok=True)
        Image.fromarray((image[..., None] * tint).astype(np.uint8)).save(
            tmp_path / f"{at // 3 % 2}/{at}.png"
        )
    keys = f"dataset.path={tmp_path}", "experiment=best", "cv.folds=3"
    first, again = cli.job(*keys), cli.job(*keys)
    assert first["error_rate"] == again["error_rate"] == 0
    assert (first["metrics"]["computed_pairs"] > 0, again["metrics"]["computed_pairs"]) == (True, 0)


def test_pixel_baselines_are_scikit_learns():
    train, test = (np.reshape(images, (len(images), -1)).astype(float) for images in (TRAIN, TEST))
    assert predictions("pixels") == KNeighborsClassifier(1).fit(train, KNOWN).predict(test).tolist()
    model = ncdx.NCDClassifier(classifier=ncdx.create("classifier", "pixels", method="svm")).fit(
        TRAIN, KNOWN
    )
    oracle = OneVsRestClassifier(
        SVC(C=float(model.model_.state["C"]), gamma=1 / train.var(axis=0).sum())
    )
    assert model.predict(TEST).tolist() == oracle.fit(train, KNOWN).predict(test).tolist()


@pytest.mark.parametrize("name", ["ppm", "lzma"])
def test_mdl_picks_the_shortest_code(name):
    compressor = ncdx.create("compressor", name, **({"order": 2} if name == "ppm" else {}))
    classes = np.unique(KNOWN)
    order = ncdx.NCDClassifier(compressor).fit(TRAIN, KNOWN).model_.order
    members = [[TRAIN[at].ravel() for at in order if KNOWN[at] == label] for label in classes]
    extra = [
        [
            compressor.pool([[*each, image.ravel()]]).sizes[0] - compressor.pool([each]).sizes[0]
            for each in members
        ]
        for image in TEST
    ]
    assert predictions("mdl", compressor=compressor) == classes[np.argmin(extra, axis=1)].tolist()


@pytest.mark.parametrize("metric", ["chi2", "l1"])
def test_histogram_follows_its_definition(metric):
    train, test = (
        np.array([np.histogram(each, 5, (0, 225))[0] / 144 for each in side])
        for side in (TRAIN, TEST)
    )
    means = np.array([train[label == KNOWN].mean(axis=0) for label in np.unique(KNOWN)])
    gaps = abs(test[:, None] - means)
    scores = (gaps**2 / (test[:, None] + means) if metric == "chi2" else gaps).sum(axis=2)
    assert (
        predictions("histogram", metric=metric, bins=5)
        == np.unique(KNOWN)[scores.argmin(axis=1)].tolist()
    )


def test_random_is_at_chance(cli):
    job = cli.job("dataset=digits", "classifier=random")
    assert job["error_rate"] == pytest.approx(0.9, abs=0.03)
    assert "compressor" not in job["params"]


def test_an_svm_that_cannot_fit_is_refused_though_its_matrix_would(monkeypatch):
    monkeypatch.setattr("ncdx.engines.runtime.free_memory", lambda: 10**9)
    texts = [str(number) for number in range(5000)]
    with pytest.raises(ncdx.NcdxError, match=r"svm on 5,000 training items needs about 1\.4 GB"):
        ncdx.NCDClassifier(classifier="svm").fit(texts, np.arange(5000) % 2)


def test_landmarks_are_ridge_regression_on_the_nearness_to_them(monkeypatch):
    monkeypatch.setattr("ncdx_plugins.classifiers.landmarks.STRIP_PAIRS", 100)
    svm, fold = ncdx.create("classifier", "svm", landmarks=9, diagonal="one"), fold_of()
    narrow, state = training.fit(svm, [fold])
    assert len(narrow.train) == 9
    distances = fold.distances(np.arange(90), narrow.train)
    features = 1 - distances / distances[narrow.train].mean()
    ridge = Ridge(alpha=1 / float(state["C"])).fit(features[:60], 2 * np.eye(3)[fold.labels] - 1)
    assert svm.scores(narrow, state) == pytest.approx(ridge.predict(features[60:]), abs=1e-6)


def test_a_model_on_landmarks_keeps_only_them_and_the_parts_it_can_afford(monkeypatch, tmp_path):
    monkeypatch.setattr("ncdx_plugins.classifiers.svm._PART_PAIRS", 61 * 20 * 5)
    images, labels = stripes(30, side=12)
    svm = ncdx.create("classifier", "svm", landmarks=20)
    model = ncdx.NCDClassifier(WORDS, classifier=svm)
    model.fit([*images[:60], np.zeros((12, 12), np.uint8)], [*labels[:60], "rare"])
    assert len(model.model_.data) == 20
    assert len(model.model_.pipeline.compressor.keep) == 5
    assert "rare" in model.classes_
    model.save(tmp_path / "small.ncdx")
    loaded = ncdx.NCDClassifier.load(tmp_path / "small.ncdx")
    assert loaded.predict(images[60:]).tolist() == labels[60:]
    assert np.array_equal(loaded.predict_proba(images[60:]), model.predict_proba(images[60:]))
    with pytest.raises(ncdx.NcdxError, match="kept only some"):
        model.model_.with_more(model.model_.data)


def test_a_large_run_turns_to_landmarks_and_says_so(cli, monkeypatch):
    monkeypatch.setattr("ncdx_plugins.classifiers.svm._MOST_WITHOUT_LANDMARKS", 500)
    monkeypatch.setattr("ncdx_plugins.classifiers.svm._LANDMARKS", 100)
    job = cli.job("dataset=digits", "classifier=svm", "cv.folds=2")
    assert job["metrics"]["landmarks"] == 100
    assert job["error_rate"] < 0.08

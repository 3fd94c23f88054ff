"""Labels and probabilities."""

from functools import cache
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import (
    ClassifierMixin,
)
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from ncdx import api
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, State
from ncdx.models import calibration
from ncdx.models.fitted import FittedClassifier
lazy from ncdx.config.commands import all_settings

from .base import DEFAULT_CLASSIFIER, Saved, labelled


def _has_scores(estimator: NCDClassifier) -> bool:
    model = getattr(estimator, "model_", None)
    return calibration.gives_scores(model.classifier if model else estimator._classifier())


class NCDClassifier(ClassifierMixin, Saved):  # type: ignore[misc]
    """Classifies items by compression distance.

    Components are names or objects from `ncdx.create`; `options` are the keyword options of
    `ncdx.pairwise_distances`, such as `{"color": False}`. `preset`, such as "best", names what
    `experiment=` would, and supplies each part that is left at its default.
    """

    def __init__(
        self,
        compressor: Any = None,
        linearizer: Any = None,
        classifier: Any = DEFAULT_CLASSIFIER,
        *,
        tree: Any = None,
        combiner: Any = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
        seed: int = 0,
        preset: str | None = None,
    ) -> None:
        super().__init__(
            compressor,
            linearizer,
            tree=tree,
            combiner=combiner,
            metric=metric,
            options=options,
            n_jobs=n_jobs,
        )
        self.classifier = classifier
        self.seed = seed
        self.preset = preset

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # a row of two real numbers has nothing to compress
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` keeps items together in the classifier's inner splits."""
        if y is None:
            raise ValueError("NCDClassifier requires y to be passed, but the target y is None")
        preprocess, pipeline = self._settings(self._preset_job())
        fitted: State = {}
        items = self._training_items(X, preprocess)
        y = column_or_1d(y, warn=True)
        data = labelled(items, y, groups)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if not self.classes_.dtype.hasobject:
            fitted["classes"] = self.classes_
        model = FittedClassifier(preprocess, pipeline, self._classifier(), self.seed, data, fitted)
        self.model_ = model.fit(self._runtime())
        return self

    def predict(self, X: Any) -> Array:
        queries = self._queries(X)
        labels: Array = self.classes_[np.argsort(self._columns())][
            self.model_.predict(queries, self._runtime())
        ]
        return labels

    @available_if(_has_scores)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Calibrated on training items that were held out, when first asked for."""
        queries = self._queries(X)
        return self.model_.probabilities(queries, self._runtime())[:, self._columns()]

    @available_if(_has_scores)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """The log of each class's probability; of two classes, the log odds of the second."""
        queries = self._queries(X)
        scores = self.model_.log_odds(queries, self._runtime())[:, self._columns()]
        if len(self.classes_) == 2:
            return np.asarray(scores[:, 1] - scores[:, 0])
        return np.asarray(log_softmax(scores, axis=1))

    def score_samples(self, X: Any) -> Array:
        """Each item's familiarity: below r for a share r of the items of the known classes."""
        queries = self._queries(X)
        return self.model_.familiarity(queries, self._runtime())

    def _adopt(self, model: FittedClassifier) -> None:
        self.model_, self.classifier, self.seed = model, model.classifier, model.seed
        self.classes_ = model.fitted.get("classes", np.unique(model.indexed.classes))

    def _columns(self) -> Array:
        """The model's number for each of `classes_`. It sorts names as a person would."""
        numbers = {label: number for number, label in enumerate(self.model_.indexed.classes)}
        return np.array([numbers[str(label)] for label in self.classes_])

    def _classifier(self) -> Any:
        job = self._preset_job()
        is_default = isinstance(self.classifier, str) and self.classifier == DEFAULT_CLASSIFIER
        return (
            job.classifier if job and is_default else api.component("classifier", self.classifier)
        )

    def _preset_job(self) -> Any:
        return self.preset and _preset_job(self.preset)


@cache
def _preset_job(preset: str) -> Any:
    axes = "experiment preprocess metric compressor linearizer tree combiner distance classifier"
    settings, *others = all_settings([f"experiment={preset}"], axes.split())
    if others:
        raise NcdxError(f"the preset {preset} has several jobs, and an estimator is one")
    return settings.job

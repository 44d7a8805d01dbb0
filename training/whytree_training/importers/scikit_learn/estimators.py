"""Reads scikit-learn's fitted trees and ensembles, and refuses its other estimators."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree.errors import WhytreeError
from whytree_training.importers.scikit_learn.sample import object_array
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice
from whytree_training.learners.scikit_learn_trees import ENSEMBLES, read_trees

SINGLE_TREES = (DecisionTreeClassifier, DecisionTreeRegressor)


def read_estimator(name: str, estimator: Any) -> SourceEnsemble:
    """Returns the trees of the step with this name. A single tree is a forest of one."""
    _check_estimator(name, estimator)
    fitted = read_trees(estimator)
    names = getattr(estimator, "feature_names_in_", None)
    is_weighted = getattr(estimator, "class_weight", None) is not None
    return SourceEnsemble(
        library="scikit-learn",
        trees=fitted.trees,
        link=fitted.link,
        base=fitted.base,
        divisor=fitted.divisor,
        feature_count=estimator.n_features_in_,
        feature_names=None if names is None else tuple(names),
        categories=fitted.categories,
        classes=tuple(object_array(list(getattr(estimator, "classes_", ())))),
        warnings=(unreal_rates_notice("class_weight"),) if is_weighted else (),
    )


def _check_estimator(name: str, estimator: Any) -> None:
    """Raises unless this is a fitted tree or ensemble with one target."""
    if not isinstance(estimator, SINGLE_TREES + ENSEMBLES):
        raise WhytreeError(
            f'Cannot reproduce the step "{name}" ({type(estimator).__name__}). These are known: '
            "scikit-learn's DecisionTree, RandomForest, ExtraTrees, GradientBoosting and "
            "HistGradientBoosting estimators, and the models of LightGBM, XGBoost and CatBoost."
        )
    if not hasattr(estimator, "n_features_in_"):
        raise WhytreeError(f'The step "{name}" is not fitted.')
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise WhytreeError(
            f'The step "{name}" predicts several outputs; whytree serves one target.'
        )
    if len(getattr(estimator, "classes_", ())) == 1 and isinstance(estimator, ENSEMBLES):
        raise WhytreeError(f'The step "{name}" knows only one class. Fit it on two or more.')

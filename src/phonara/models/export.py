"""A fitted estimator of the catalogue, as steps.

An estimator is known by its class's name and read by its attributes. So a live one will do, and so
will the record of one in a file of format 1 or 2, whose class is never imported.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from phonara.models.predictors.clusters import Consensus, NearestCentre
from phonara.models.predictors.composite import Chain, Mean, Route
from phonara.models.predictors.kernels import FuzzyRules, Gaussians, KernelExpansion, Neighbours
from phonara.models.predictors.maps import (
    Activate,
    Affine,
    Impute,
    LowRankImpute,
    Select,
    SparseLinear,
    Standardise,
)
from phonara.models.predictors.trees import LEAF, Trees
from phonara.models.skops_records import Record

_MOST_CLASSES = 32  # an array is widened by a column for each


class NoExport(Exception):
    """The estimator has a part or a setting that no step stands for."""


def export(estimator: Any) -> Chain:
    """Steps that give a regressor's score, or a classifier's probability of each class.

    Raises `NoExport`; or `ValueError` if the estimator's arrays do not fit together.
    """
    try:
        return _chain(_step(estimator))
    except AttributeError as error:  # another version of its library
        raise NoExport(str(error)) from error


def _step(part: Any) -> Any:
    path = part.class_path if isinstance(part, Record) else _class_path(type(part))
    library, name = path.partition(".")[0], path.rpartition(".")[2]
    if name not in _EXPORTERS.get(library, {}):
        raise NoExport(path)
    return _EXPORTERS[library][name](part)


def _class_path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _only_if(condition: object) -> None:
    if not condition:
        raise NoExport("a setting that the catalogue does not use")


def _chain(*steps: Any) -> Chain:
    flat = (each.steps if isinstance(each, Chain) else [each] for each in steps if each is not None)
    return Chain(steps=tuple(step for steps in flat for step in steps))


def _linear(weights: Any, offsets: Any) -> Affine:
    """From weights of shape (outputs, inputs), or (inputs,) for one output."""
    return Affine(weights=np.atleast_2d(weights).T, offsets=np.ravel(offsets))


def _probabilities(weights: Any, offsets: Any) -> Chain:
    """A softmax. One output is the log odds of the second class against the first."""
    line = _linear(weights, offsets)
    if line.outputs == 1:
        line = _linear(np.pad(line.weights.T, ((1, 0), (0, 0))), [0, *line.offsets])
    return _chain(line, Activate(width=line.outputs, function="softmax"))


def _imputer(part: Any) -> Impute:
    _only_if(not part.add_indicator and str(part.missing_values) == "nan")
    return Impute(values=part.statistics_)


def _low_rank_imputer(part: Any) -> LowRankImpute:
    return LowRankImpute(
        centre=part.mean_, scale=part.scale_, components=part.components_, shrinkage=part.shrinkage_
    )


def _scaler(part: Any) -> Standardise:
    _only_if(part.with_mean and part.with_std)
    return Standardise(centre=part.mean_, scale=part.scale_)


def _pca(part: Any) -> Chain:
    centred = Standardise(centre=part.mean_, scale=np.ones(len(part.mean_)))
    return _chain(centred, _linear(part.components_, np.zeros(len(part.components_))))


def _selector(part: Any) -> Select:
    return Select(width=len(part.support_), columns=np.flatnonzero(part.support_))


def _rescaled(part: Any) -> Chain:
    scaler = _step(part.transformer_)
    _only_if(isinstance(scaler, Standardise))
    return _chain(_step(part.regressor_), _linear(scaler.scale, scaler.centre))


def _tuned(part: Any) -> Chain:
    preparation = getattr(part, "preparation_", None)
    return _chain(None if preparation is None else _step(preparation), _step(part.estimator_))


def _person_tuned_classifier(part: Any) -> Chain:
    inner = _tuned(part)
    return inner if inner.outputs > 1 else _chain(inner, _probabilities(*part.sigmoid_))


def _search_tuned_classifier(part: Any) -> Chain:
    inner = _tuned(part)
    _only_if(inner.outputs == 1)
    return _chain(inner, _probabilities(*part.sigmoid_))


def _layers(weights: Sequence[Any], offsets: Sequence[Any], activation: Any) -> list[Chain]:
    return [
        _chain(Affine(weights=own, offsets=shift), Activate(width=len(shift), function=activation))
        for own, shift in zip(weights, offsets, strict=True)
    ]


def _perceptron(part: Any) -> Chain:
    _only_if(part.out_activation_ in ("identity", "logistic", "softmax"))
    hidden = _layers(part.coefs_[:-1], part.intercepts_[:-1], part.activation)
    last = _linear if part.out_activation_ == "identity" else _probabilities
    return _chain(*hidden, last(part.coefs_[-1].T, part.intercepts_[-1]))


def _belief_network(part: Any) -> Chain:
    scaler = _scaler(part.scaler_)
    visible = Activate(width=scaler.inputs, function="logistic")
    hidden = _layers(part.coefs_[:-1], part.intercepts_[:-1], "logistic")
    last = _linear(part.coefs_[-1].T, part.intercepts_[-1])
    return _chain(scaler, visible, *hidden, last, _linear(part.y_scale_, part.y_mean_))


class _Tree(NamedTuple):
    columns: np.ndarray
    thresholds: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray


def _nodes(part: Any) -> _Tree:
    tree = part.tree_
    _only_if(tree.value.shape[1] == 1)
    left, right = tree.children_left, tree.children_right
    return _Tree(
        np.where(left == -1, LEAF, tree.feature), tree.threshold, left, right, tree.value[:, 0]
    )


def _summed(part: Any, trees: Sequence[_Tree], single_precision: bool = True) -> Trees:
    sizes = [len(each.columns) for each in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    columns, thresholds, left, right, values = map(np.concatenate, zip(*trees, strict=True))
    splits, shift = columns != LEAF, np.repeat(roots, sizes)
    return Trees(
        width=part.n_features_in_,
        single_precision=single_precision,
        roots=roots,
        columns=columns,
        thresholds=np.where(splits, thresholds, 0),
        left=np.where(splits, left + shift, 0),
        right=np.where(splits, right + shift, 0),
        values=np.where(splits[:, None], 0, values),
    )


def _forest(part: Any) -> Trees:
    trees = [_nodes(each) for each in part.estimators_]
    return _summed(part, [each._replace(values=each.values / len(trees)) for each in trees])


def _boosted(part: Any) -> Chain:
    _only_if(part.loss in ("squared_error", "log_loss") and part.is_categorical_ is None)
    start, trees = np.ravel(part._baseline_prediction), []
    _only_if(len(start) <= _MOST_CLASSES)
    for predictors in part._predictors:
        for output, predictor in enumerate(predictors):
            nodes = predictor.nodes
            columns = np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"])
            values = np.outer(nodes["value"], np.arange(len(start)) == output)
            children = nodes["left"].astype(int), nodes["right"].astype(int)
            trees.append(_Tree(columns, nodes["num_threshold"], *children, values))
    last = _probabilities if part.loss == "log_loss" else _linear
    return _chain(_summed(part, trees, single_precision=False), last(np.eye(len(start)), start))


def _adaboost(part: Any) -> Chain:
    """SAMME for two classes: the log odds are twice the weighted mean of votes of -1 and 1."""
    _only_if(part.n_classes_ == 2 and part.estimator is None)
    shares, trees = part.estimator_weights_ / part.estimator_weights_.sum(), []
    for share, member in zip(shares, part.estimators_, strict=False):  # it may have stopped early
        tree = _nodes(member)
        trees.append(tree._replace(values=share * (2 * tree.values.argmax(1)[:, None] - 1)))
    return _chain(_summed(part, trees), _probabilities(2, 0))


def _logitboost(part: Any) -> Chain:
    return _chain(_summed(part, [_nodes(each) for each in part.estimators_]), _probabilities(1, 0))


def _mean(part: Any, views: Sequence[Any]) -> Mean:
    """Of the members of an ensemble, each of which has its own view of the inputs."""
    pairs = zip(views, part.estimators_, strict=True)
    members = tuple(_chain(view, _step(member)) for view, member in pairs)
    _only_if(all(each.outputs == len(getattr(part, "classes_", [0])) for each in members))
    return Mean(steps=members)


def _bagging(part: Any) -> Mean:
    width = part.n_features_in_
    return _mean(part, [Select(width=width, columns=each) for each in part.estimators_features_])


def _rotation(width: int, order: np.ndarray, axes: Sequence[np.ndarray]) -> SparseLinear:
    starts = np.cumsum([0, *map(len, axes[:-1])])
    places = np.hstack(
        [at + np.indices(own.shape).reshape(2, -1) for at, own in zip(starts, axes, strict=True)]
    )
    weights = np.concatenate([own.ravel() for own in axes])
    return SparseLinear(width=width, sources=order[places[0]], targets=places[1], weights=weights)


def _rotation_forest(part: Any) -> Chain:
    scaler, turns = Standardise(centre=part.low_, scale=part.span_), (part.orders_, part.axes_)
    views = [_rotation(scaler.inputs, *each) for each in zip(*turns, strict=True)]
    return _chain(scaler, _mean(part, views))


def _expansion(part: Any, gamma: float, points: np.ndarray) -> KernelExpansion:
    settings = {"kernel": "rbf", "degree": 3, "coef0": 0.0}
    return KernelExpansion(
        **{name: getattr(part, name, usual) for name, usual in settings.items()},  # type: ignore[arg-type]
        gamma=gamma,
        points=points,
        weights=np.reshape(part.dual_coef_, (-1, 1)),
        offsets=np.ravel(getattr(part, "intercept_", 0.0)),
    )


def _libsvm(part: Any) -> KernelExpansion:
    """An SVR's score, or an SVC's decision between two classes."""
    _only_if(len(part.dual_coef_) == 1 and getattr(part, "probability", False) is not True)
    return _expansion(part, part._gamma, part.support_vectors_)


def _neighbours(part: Any) -> Neighbours:
    _only_if((part.weights, part.effective_metric_) == ("uniform", "euclidean"))
    _only_if(part.algorithm == "brute")  # the others settle ties in their own ways
    _only_if(part._y.ndim == 1 and len(getattr(part, "classes_", ())) <= _MOST_CLASSES)
    outcome = part._y[:, None]
    values = outcome == np.arange(len(part.classes_)) if hasattr(part, "classes_") else outcome
    return Neighbours(count=part.n_neighbors, points=part._fit_X, values=values)


def _naive_bayes(part: Any) -> Gaussians:
    return Gaussians(weights=part.class_prior_, centres=part.theta_, widths=np.sqrt(part.var_))


def _rbf_network(part: Any) -> Chain:
    units = Gaussians(weights=part.sizes_, centres=part.centres_, widths=part.widths_)
    return _chain(units, _step(part.output_))


def _anfis(part: Any) -> Chain:
    return _chain(
        _scaler(part.scaler_)  # the first files of format 2
        if hasattr(part, "scaler_")
        else Standardise(centre=part.x_mean_, scale=part.x_scale_),
        FuzzyRules(premises=part.premises_, weights=part.coef_, points=part.support_),
        _linear(part.y_scale_, part.y_mean_),
        _probabilities(*part.sigmoid_) if hasattr(part, "sigmoid_") else None,
    )


def _consensus(part: Any) -> Consensus:
    return Consensus(
        members=tuple(map(_step, part.clusterers_)),
        patterns=part.patterns_,
        sizes=part.pattern_sizes_,
        labels=part.pattern_labels_,
    )


def _clusterwise(part: Any) -> Route:
    def in_cluster(model: Any) -> Any:
        if not isinstance(model, float):
            return _step(model)
        return _linear(np.zeros((2, part.means_.shape[1])), [1 - model, model])

    return Route(
        clustering=_step(part.clusterer_),
        clusters=part.clusters_,
        means=part.means_,
        steps=tuple(map(in_cluster, part.estimators_)),
    )


def _by_name(table: dict[str, Callable[[Any], Any]]) -> dict[str, Callable[[Any], Any]]:
    return {name: exporter for names, exporter in table.items() for name in names.split()}


_EXPORTERS = {
    "sklearn": _by_name(
        {
            "Pipeline": lambda part: _chain(*(_step(step) for _, step in part.steps)),
            "TransformedTargetRegressor": _rescaled,
            "SimpleImputer": _imputer,
            "StandardScaler": _scaler,
            "ElasticNet LinearRegression": lambda part: _linear(part.coef_, part.intercept_),
            "LogisticRegression": lambda part: _probabilities(part.coef_, part.intercept_),
            "MLPClassifier MLPRegressor": _perceptron,
            "DecisionTreeClassifier DecisionTreeRegressor": lambda part: _summed(
                part, [_nodes(part)]
            ),
            "ExtraTreesClassifier ExtraTreesRegressor": _forest,
            "RandomForestClassifier RandomForestRegressor": _forest,
            "HistGradientBoostingClassifier HistGradientBoostingRegressor": _boosted,
            "AdaBoostClassifier": _adaboost,
            "BaggingClassifier": _bagging,
            "SVC SVR": _libsvm,
            "KNeighborsClassifier KNeighborsRegressor": _neighbours,
            "GaussianNB": _naive_bayes,
        }
    ),
    "phonara": _by_name(
        {
            "SVDImputer": _low_rank_imputer,
            "ScreePCA": _pca,
            "ForestRFE SearchSelector": _selector,
            "PersonTunedRegressor SearchTunedRegressor": _tuned,
            "PersonTunedClassifier": _person_tuned_classifier,
            "SearchTunedClassifier": _search_tuned_classifier,
            "DeepBeliefRegressor": _belief_network,
            "LogitBoostClassifier": _logitboost,
            "RotationForestClassifier RotationForestRegressor": _rotation_forest,
            "KernelSVR SVRSearch SVREnsemble SparseLSSVR": lambda part: _expansion(
                part, part.gamma_, part.support_vectors_
            ),
            "KernelELMClassifier KernelELMRegressor": lambda part: _expansion(
                part, part.gamma_, part.rows_
            ),
            "RBFNetworkClassifier": _rbf_network,
            "ANFISClassifier ANFISRegressor": _anfis,
            "EMClusters SOMClusters": lambda part: NearestCentre(centres=part.cluster_centers_),
            "ConsensusClusters": _consensus,
            "ClusterWiseClassifier ClusterWiseRegressor": _clusterwise,
        }
    ),
}

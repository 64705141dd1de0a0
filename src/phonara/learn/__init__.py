"""scikit-learn estimators and person-wise splitters that know nothing of Parkinson's.

An estimator whose `fit` takes `groups` keeps each group's rows together in any split it makes.
"""

from phonara.learn.apart import fit_apart
from phonara.learn.clusterwise import ClusterWiseClassifier, ClusterWiseRegressor
from phonara.learn.em import EMClusters
from phonara.learn.folds import PersonKFold
from phonara.learn.scree import ScreePCA
from phonara.learn.tuning import PersonTunedClassifier, PersonTunedRegressor

__all__ = [
    "ClusterWiseClassifier",
    "ClusterWiseRegressor",
    "EMClusters",
    "PersonKFold",
    "PersonTunedClassifier",
    "PersonTunedRegressor",
    "ScreePCA",
    "fit_apart",
]

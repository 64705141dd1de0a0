"""A user's own class, which some of the stored models hold."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class ShrunkenMeans(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.middle_ = (X[y == 1].mean(axis=0) + X[y == 0].mean(axis=0)) / 2
        self.slopes_ = (X[y == 1].mean(axis=0) - self.middle_) / X.var(axis=0)
        return self

    def decision_function(self, X):
        return (X - self.middle_) @ self.slopes_

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

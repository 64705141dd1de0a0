"""The penalty of a logistic regression, under the name that this scikit-learn gives it."""

from sklearn.linear_model import LogisticRegression


def logistic_penalty(C: float) -> dict[str, float]:
    """Version 1.10 replaces `C` by its inverse, `alpha`. Python 3.11 stops at 1.9."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}

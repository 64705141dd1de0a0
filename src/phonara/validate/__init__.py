"""Cross-validation, metrics, intervals and audits for any scikit-learn estimator."""

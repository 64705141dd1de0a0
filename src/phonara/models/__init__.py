"""The catalogue of models, the trained model and its file."""

"""A fitted model as data: small steps, each from a matrix of rows to another.

The steps' `kind`s, fields and arithmetic are the model file's format: see docs/model-files.md.
"""

"""Errors, safe files, parallel work, and the description of a measure."""

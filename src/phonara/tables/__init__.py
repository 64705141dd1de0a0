"""A file as people save it, to a table of named columns of text, numbers and dates."""

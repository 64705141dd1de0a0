"""One module for each thing that a person is asked to do."""

"""A table with roles: reading files, the public data sets and the simulated cohort."""

"""The clinic's store: patients, visits and recordings in one SQLite file."""

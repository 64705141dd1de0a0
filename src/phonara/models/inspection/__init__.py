"""What a fitted model has learned, as plain data for tables and plots."""

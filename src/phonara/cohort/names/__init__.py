"""What the names of files and folders say: whose recording it is, and of which day."""

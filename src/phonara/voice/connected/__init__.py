"""Connected speech: reading and monologues."""

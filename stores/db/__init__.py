"""One connection kind a file. SQL dialect differences end here."""

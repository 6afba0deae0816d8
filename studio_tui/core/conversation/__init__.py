"""One open conversation: its records, the pairing of calls with results, and following it."""

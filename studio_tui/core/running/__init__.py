"""How long work is run: in worker processes, with progress, and without holding up keys."""

"""The full-screen inspector: screens load data and pass it down, widgets post messages up."""

import os

# Textual paints at most this often. At its own 60, a key's second paint would wait out a whole frame.
os.environ.setdefault("TEXTUAL_FPS", "500")

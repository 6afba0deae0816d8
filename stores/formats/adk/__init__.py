"""The sessions of Google's Agent Development Kit, in its three layouts."""

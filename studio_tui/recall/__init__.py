"""Memory across conversations, in an index of our own. `service.Recall` is the way in."""

"""One file or folder a screen. Each is imported when it is first shown."""

"""Stored text, short enough to go in a sentence or a headline."""


def clipped(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Only the start is read, as the text may be megabytes."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"

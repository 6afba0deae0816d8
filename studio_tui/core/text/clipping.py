"""Stored text, short enough to go in a sentence or a headline."""


def clipped(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Only the start is split, as the text may be megabytes."""
    line = " ".join(text.split(maxsplit=limit)[:limit])
    return line if len(line) <= limit else f"{line[: limit - 1]}…"

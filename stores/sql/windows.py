"""Cuts conversations into reads of a bounded number of rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stores.models.memory import Checkpoint, Conversation

_ROWS_A_READ = 1000

Window = tuple[str, range]
"""A ref and some of its positions."""


class Head(NamedTuple):
    """A conversation as one read saw it, before its rows are fetched."""

    conversation: Conversation
    checkpoint: Checkpoint | None
    span: range


def reads_of(heads: Iterable[Head]) -> Iterator[list[Window]]:
    """Group short conversations, and split long ones, into reads of about the same number of rows."""
    windows: list[Window] = []
    rows = 0
    for conversation, _, span in heads:
        ref, count = conversation.ref, conversation.message_count
        if windows and rows + count > _ROWS_A_READ:
            yield windows
            windows, rows = [], 0
        if count > _ROWS_A_READ and span:
            step = max(1, len(span) * _ROWS_A_READ // count)  # positions can have gaps
            yield from ([(ref, span[start : start + step])] for start in range(0, len(span), step))
        else:
            windows.append((ref, span))
            rows += count
    if windows:
        yield windows


def windows_within(windows: list[Window], part: range) -> Iterator[Window]:
    """Laid end to end, the windows form one range. These are the pieces of them that lie in `part`."""
    start = 0
    for ref, span in windows:
        if start >= part.stop:
            return
        if inside := span[max(0, part.start - start) : part.stop - start]:
            yield ref, inside
        start += len(span)

"""Search hits: where each is, and the match in its words."""

import re
import sys
from collections.abc import Iterator
from datetime import datetime

from rich.cells import cell_len
from rich.text import Text

from studio_tui.core.search.query import Hit
from studio_tui.core.search.searching import Results
from studio_tui.render.pieces import Drawn, Line, Piece
from studio_tui.render.table import fit, sides
from studio_tui.render.text import BAD, MUTED, ROLES, count, joined, line, visible, when

MATCH = "reverse yellow"
_BLANKS = re.compile(r"\s+")


def hit_rows(hit: Hit, width: int, now: datetime | None = None) -> list[Text]:
    return [sides(_place(hit), when(hit.time or None, now), width), fit(_snippet(hit, width), width)]


def hit_count(results: Results) -> str:
    hits = results.hits
    if results.has_more:
        return f"The newest {count(len(hits), 'hit')}"
    conversations = len({(hit.source, hit.ref) for hit in hits})
    return f"{count(len(hits), 'hit')} in {count(conversations, 'conversation')}" if hits else "No hits"


def hits_report(results: Results) -> Iterator[Piece]:
    for hit in results.hits:
        yield Drawn(lambda width, hit=hit: _printed(hit, width))  # type: ignore[misc]
    more = " --limit 0 lists them all." * results.has_more
    yield Line(Text(f"{hit_count(results)}.{more}", MUTED))


def _printed(hit: Hit, width: int) -> list[Text]:
    """The ref is never cut, so that it can be copied."""
    place = joined(_place(hit), when(hit.time or None), line(hit.ref, MUTED))
    return [place, fit(_snippet(hit, width), width) if sys.stdout.isatty() else _snippet(hit, sys.maxsize)]


def _place(hit: Hit) -> Text:
    what = {
        "message": line(hit.role, ROLES.get(hit.role, "")),
        "summary": Text("summary", ROLES["system"]),
        "failure": Text("✗ failed run", BAD),
        "conversation": Text("session id"),
    }[hit.kind]
    position = None if hit.position is None else f"#{hit.position}"
    return joined(
        line(hit.title or hit.session_id, "bold"), hit.user_id, what, position, hit.tool and line(hit.tool)
    )


def _snippet(hit: Hit, width: int) -> Text:
    """On one line. Where not all of it fits, the match stays in view."""
    parts = hit.snippet[: hit.start], hit.snippet[hit.start : hit.end], hit.snippet[hit.end :]
    before, match, after = (_BLANKS.sub(" ", visible(part)) for part in parts)
    spare = width - 2 - cell_len(match)
    room = max(spare // 3, spare - cell_len(after), 1)
    if cell_len(before) > room:
        while cell_len(before) >= room:
            before = before[1:]
        before = f"…{before.partition(' ')[2] or before}"
    return Text.assemble("  ", before.lstrip(), (match, MATCH), after)

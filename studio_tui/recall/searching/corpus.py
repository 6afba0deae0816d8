"""The chunks that one search may see.

FTS5's own `bm25()` counts every user's chunks. Here only the key ranges of the scopes in question are read,
so other users do not change the scores.
"""

import heapq
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from studio_tui.recall import statements, words
from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.searching.periods import AskedPeriod

SAMPLE = 20
"""So many messages tell whether a memory is of a group chat."""
MAX_SCANNED = 3000
"""Up to so many chunks are read to find how words start. FTS5 would read all users' terms for that."""


@dataclass(eq=False, slots=True)
class RankedChunk:
    """A chunk while it is being ranked."""

    key: int
    role: str
    created_at: str
    text: str
    speaker: frozenset[str] = frozenset()
    """The words of the speaker's name, in a group chat."""
    score: float = 0
    word_score: float = 0
    """The score by words alone, which ranking by meaning leaves as it is."""
    is_answer: bool = False
    """Whether the chunk before it has a question."""
    repeats: int = 1
    """How many near-repeats it stands for, itself included. It is the newest of them."""
    corrects: bool = False
    """Whether it names something that it replaces in another hit."""

    @property
    def when(self) -> tuple[str, int]:
        """A sort key for the order in which chunks were said."""
        return self.created_at, self.key


class Corpus:
    """What one user may recall through one agent."""

    def __init__(
        self, db: Db, scopes: Sequence[int], agent: str | None, left_out: Iterable[int] = ()
    ) -> None:
        """`left_out` are the slots of conversations that may not be recalled."""
        self.db = db
        self.spans = [keys.of_scope(scope) for scope in scopes]
        self.documents = self.size = 0
        self._scopes = scopes
        self._hidden: set[int] = set()
        self._barred = set(left_out)
        for scope in scopes:
            documents, size, barred = db.execute(
                "SELECT count(*), total(active), json_group_array(slot) FILTER (WHERE agent != ?)"
                " FROM documents WHERE slot BETWEEN ? AND ?",
                (agent, *keys.slots_of(scope)),
            ).fetchone()
            self.documents += documents
            self.size += int(size)
            self._barred.update(json.loads(barred))

    def with_words(self, wanted: Iterable[str]) -> set[int]:
        """The keys of the chunks that have any of these words or their regular English forms."""
        return self._matching([f'"{word}"' for word in wanted])

    def with_starts(self, starts: Iterable[str], prefixes: Collection[str] = ()) -> set[int]:
        """The keys of the chunks in which a word starts with one of these, perhaps after a prefix."""
        bare = set(starts)
        wanted = tuple(prefix + start for prefix in ("", *prefixes) for start in bare)
        if self.size > MAX_SCANNED or not wanted:
            return self._matching([f'"{start}"*' for start in wanted])
        texts = self._folded_texts
        likely = {key for start in bare for key, text in texts.items() if start in text}
        found = {key for key in likely if any(word.startswith(wanted) for word in words.spelled(texts[key]))}
        return self.allowed(found)

    def during(self, period: AskedPeriod, slack: timedelta) -> set[int]:
        days = str(period.first), str(period.last + slack + timedelta(days=1))
        return self._select("key", "chunks WHERE created_at BETWEEN ? AND ? AND role != 'knowledge'", *days)

    def hide(self, unwanted: Iterable[int]) -> None:
        """Leave these chunks out from now on."""
        self._hidden.update(unwanted)

    def allowed(self, found: set[int]) -> set[int]:
        """These keys, less the hidden ones and those of barred conversations."""
        found = found - self._hidden
        return {key for key in found if keys.slot_of(key) not in self._barred} if self._barred else found

    def newest(self, found: Collection[int], count: int) -> Collection[int]:
        """At most so many of these keys: the last ones of the conversations that were updated last."""
        if len(found) <= count:
            return found
        updated_at = self._updated_at
        return heapq.nlargest(
            count, sorted(found, reverse=True), key=lambda key: updated_at[key >> keys.ORDINAL_BITS]
        )

    def by_user_since(self, found: Iterable[int], time: str) -> set[int]:
        """Those of these keys whose chunks the user said at that time or later."""
        rows = self.db.execute(
            "SELECT key FROM chunks WHERE key IN (SELECT value FROM json_each(?))"
            " AND role = 'user' AND created_at >= ?",
            (json.dumps(list(found)), time),
        )
        return {key for (key,) in rows}

    def load(self, wanted: Iterable[int]) -> dict[int, RankedChunk]:
        rows = self.db.execute(
            "SELECT key, role, created_at, text FROM chunks"
            " WHERE key IN (SELECT value FROM json_each(?)) AND text != ''",
            (json.dumps(list(wanted)),),
        )
        loaded = {row[0]: RankedChunk(*row) for row in rows}
        if self._is_group_chat:
            for one in loaded.values():
                if one.role in ("user", "assistant"):
                    one.speaker = statements.speaker_words(one.text)
        return loaded

    @cached_property
    def _is_group_chat(self) -> bool:
        """Whether nearly all messages start with one of a few labels. Elsewhere, `Update:` is no speaker."""
        sql = "SELECT text FROM chunks WHERE key BETWEEN ? AND ? AND role IN ('user', 'assistant') LIMIT ?"
        texts = [text for span in self.spans for (text,) in self.db.execute(sql, (*span, SAMPLE))]
        labels = [label for label in map(statements.speaker_words, texts) if label]
        return len(labels) > 0.7 * len(texts) and 2 <= len(set(labels)) <= len(labels) / 2

    @cached_property
    def _updated_at(self) -> dict[int, str]:
        """Each conversation's time, by slot. Slots are given in the order of indexing, not of time."""
        sql = "SELECT slot, updated_at FROM documents WHERE slot BETWEEN ? AND ?"
        return dict(row for scope in self._scopes for row in self.db.execute(sql, keys.slots_of(scope)))

    @cached_property
    def _folded_texts(self) -> dict[int, str]:
        sql = "SELECT key, text FROM chunks WHERE key BETWEEN ? AND ?"
        rows = (row for span in self.spans for row in self.db.execute(sql, span))
        return {key: words.without_accents(text) for key, text in rows}

    def _matching(self, phrases: list[str]) -> set[int]:
        return self._select("rowid", "terms WHERE terms MATCH ?", " OR ".join(phrases)) if phrases else set()

    def _select(self, key: str, rows: str, *values: str) -> set[int]:
        found: set[int] = set()
        for span in self.spans:
            sql = f"SELECT json_group_array({key}) FROM {rows} AND {key} BETWEEN ? AND ?"
            found.update(json.loads(self.db.execute(sql, (*values, *span)).fetchone()[0]))
        return self.allowed(found)

"""Forgetting chunks, restoring them, and erasing them when their time is up.

A forgetting takes a chunk and the rest of its turn that repeats it. Their texts wait in `withheld`, and
their fingerprints mask every other repeat. Erasing takes the texts out, and leaves only the fingerprints.
If the source drops a forgotten chunk, its text goes at once, but the forgetting stays listed, and
restoring it then brings back the repeats alone.
"""

import json
import re
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from stores.times import iso
from studio_tui.recall import words
from studio_tui.recall.index import chunks, keys, masking
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import (
    ECHOES,
    Mask,
    Phrase,
    fingerprint,
    of_passage,
    phrases_of,
    whole_phrases_of,
)

GRACE = timedelta(days=45)


def forget(db: Db, key: int, repeats: dict[int, list[str]], now: datetime, original: str) -> None:
    """`repeats` are the other chunks to take, by key, each with its sentences that say the same.

    `original` is the text with its secrets, if that is known: another conversation may repeat one unmasked.
    Forgetting a chunk again adds the repeats to its forgetting, and does not put off the erasure.
    """
    text = whole_text(db, key)
    earlier = db.execute("SELECT forgetting, forgotten_at FROM withheld WHERE key = ? AND forgetting", (key,))
    forgetting, time = earlier.fetchone() or (secrets.randbits(62) + 1, iso(now))
    if not text:
        return
    # Of a reply, only the sentences that repeat are known elsewhere: its pleasantries are every turn's.
    phrases = phrases_of(text) | phrases_of(original)
    phrases |= whole_phrases_of(one for some in repeats.values() for one in some)
    fingerprints = set(map(fingerprint, phrases))
    (ref,) = db.execute("SELECT ref FROM documents WHERE slot = ?", (keys.slot_of(key),)).fetchone()
    digests = []
    for taken in key, *repeats:
        digests += db.execute("SELECT digest FROM chunks WHERE key = ?", (taken,)).fetchone()
        db.execute(
            "REPLACE INTO withheld (key, forgotten_at, text, forgetting) VALUES (?, ?, ?, ?)",
            (taken, time, whole_text(db, taken), forgetting),
        )
        chunks.set_text(db, taken, "", "forgotten")
    fingerprints |= {of_passage(ref, digest) for digest in digests}
    owner = masking.owners_of(db, keys.scope_of(key))[0]
    db.executemany(
        "INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?)", [(owner, forgetting, *one) for one in fingerprints]
    )
    for scope in _scopes_reached(db, forgetting):
        masking.reconcile(db, scope, _may_repeat(db, scope, phrases, digests))


def restore(db: Db, key: int) -> None:
    """Undo the forgetting that took this chunk."""
    (forgetting,) = db.execute("SELECT forgetting FROM withheld WHERE key = ?", (key,)).fetchone()
    scopes = _scopes_reached(db, forgetting)
    db.execute("DELETE FROM fingerprints WHERE forgetting = ?", (forgetting,))
    for taken, text in _taken(db, forgetting):
        if text is None:
            _delete(db, taken)
        else:
            db.execute("UPDATE withheld SET forgotten_at = NULL, forgetting = NULL WHERE key = ?", (taken,))
            db.execute("UPDATE chunks SET state = 'masked' WHERE key = ?", (taken,))
    for scope in scopes:
        masking.reconcile(db, scope, ())


def drop_text(db: Db, key: int) -> None:
    """For a forgotten chunk that its source no longer has."""
    if db.execute("UPDATE withheld SET text = NULL WHERE key = ? AND text IS NOT NULL", (key,)).rowcount:
        chunks.note_residue(db, "removed")


def erase(db: Db, forgetting: int) -> None:
    scopes, taken = _scopes_reached(db, forgetting), [key for key, _ in _taken(db, forgetting)]
    db.execute("UPDATE fingerprints SET forgetting = NULL WHERE forgetting = ?", (forgetting,))
    db.execute("DELETE FROM withheld WHERE forgetting = ?", (forgetting,))
    db.executemany("UPDATE chunks SET state = 'erased' WHERE key = ?", [(key,) for key in taken])
    for scope in scopes:
        mask = masking.mask_of(db, masking.owners_of(db, scope), erased_only=True)
        copies = db.execute(
            "SELECT key, text FROM withheld WHERE key BETWEEN ? AND ?", keys.of_scope(scope)
        ).fetchall()
        db.executemany("UPDATE withheld SET text = ? WHERE key = ?", _masked(mask, copies))
        held = [key for key, _ in copies]
        for summary in masking.tainted_summaries(db, scope, mask, held, erased_only=True):
            db.execute("DELETE FROM withheld WHERE key = ? AND forgotten_at IS NULL", (summary,))
        asked = db.execute(
            "SELECT q.id, q.text FROM queries AS q, scopes AS s"
            " WHERE s.id = ? AND (s.user IS NULL OR s.user = q.user)",
            (scope,),
        )
        db.executemany("UPDATE queries SET text = ? WHERE id = ?", _masked(mask, asked))
    cleared = "SELECT 1 FROM documents WHERE slot = ? AND source IS NULL"
    for key in taken:
        if db.execute(cleared, (keys.slot_of(key),)).fetchall():
            _delete(db, key)
    chunks.note_residue(db, "erased")


def _taken(db: Db, forgetting: int) -> list[tuple[int, str | None]]:
    return db.execute("SELECT key, text FROM withheld WHERE forgetting = ?", (forgetting,)).fetchall()


def _delete(db: Db, key: int) -> None:
    """A cleared conversation goes with its last chunk."""
    chunks.delete(db, [key])
    slot = keys.slot_of(key)
    if not db.execute("SELECT 1 FROM chunks WHERE key BETWEEN ? AND ?", keys.of_slot(slot)).fetchone():
        db.execute("DELETE FROM documents WHERE slot = ? AND source IS NULL", (slot,))


def whole_text(db: Db, key: int) -> str:
    sql = "SELECT coalesce(w.text, c.text) FROM chunks AS c LEFT JOIN withheld AS w USING (key) WHERE key = ?"
    return str(db.execute(sql, (key,)).fetchone()[0])


def _may_repeat(db: Db, scope: int, phrases: set[Phrase], digests: list[int]) -> set[int]:
    span = keys.of_scope(scope)
    everything = "SELECT key, text FROM chunks WHERE key BETWEEN ? AND ?"
    wanted = {" ".join(sorted(set(words.split(" ".join(one))) - set(ECHOES.values()))) for one in phrases}
    if not all(map(str.isascii, wanted)):  # FTS5 and fingerprints split other scripts differently.
        return {key for key, _ in db.execute(everything, span)}
    matching = "SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ?"
    found = {key for one in wanted for (key,) in db.execute(matching, (one, *span))}
    copies = f"{everything} AND digest IN (SELECT value FROM json_each(?))"
    found |= {key for key, _ in db.execute(copies, (*span, json.dumps(digests)))}
    # A number may be grouped in another way, and FTS5 then has other words for it.
    figures = {re.sub(r"\D", "", word)[:8] for phrase in phrases for word in phrase}
    if spaced := "|".join(r"[\W_a-zA-Z]{0,8}".join(figure) for figure in figures if len(figure) > 3):
        has_figure = re.compile(spaced).search
        found |= {key for key, text in db.execute(everything, span) if has_figure(text)}
    return found


def _scopes_reached(db: Db, forgetting: int) -> list[int]:
    rows = db.execute(
        """WITH owners AS (SELECT DISTINCT owner FROM fingerprints WHERE forgetting = ?)
           SELECT id FROM scopes WHERE owner IN owners OR wide_owner IN owners""",
        (forgetting,),
    )
    return [scope for (scope,) in rows]


def _masked(mask: Mask, rows: Iterable[tuple[int, str | None]]) -> list[tuple[str, int]]:
    return [(masked, row_id) for row_id, text in rows if text and (masked := mask(text)) != text]

"""Forgetting, restoring and erasing.

Forgetting rewrites every chunk that repeats the text, and sets the originals aside in `withheld`.
Restoring works them out again from there. Erasing takes the text out of `withheld` too, and leaves
only its fingerprints. If the source drops a forgotten chunk, its text goes at once, but the forgetting
stays listed, and restoring it then brings back the repeats alone.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from stores.times import iso
from studio_tui.recall import words
from studio_tui.recall.index import chunks, keys
from studio_tui.recall.index.file import Db, transaction, waiting
from studio_tui.recall.index.fingerprints import ECHOES, MARK, Mask, Phrase, fingerprint, of_chunk, phrases_of

GRACE = timedelta(days=45)


def forget(db: Db, key: int, now: datetime) -> None:
    state, digest, _, text = _stored(db, key)
    if state in ("forgotten", "erased"):
        return
    scope, phrases = keys.scope_of_slot(keys.slot_of(key)), phrases_of(text)
    db.execute("REPLACE INTO withheld VALUES (?, ?, ?)", (key, iso(now), text))
    rows = [(scope, key, *one) for one in (of_chunk(digest), *map(fingerprint, phrases))]
    db.executemany("INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?)", rows)
    chunks.set_text(db, key, "", "forgotten")
    reconcile(db, scope, _may_repeat(db, scope, phrases))


def restore(db: Db, key: int) -> None:
    scopes = {keys.scope_of_slot(keys.slot_of(key)), *_scopes_that_hide(db, key)}
    db.execute("DELETE FROM fingerprints WHERE chunk = ?", (key,))
    if db.execute("SELECT 1 FROM withheld WHERE key = ? AND text IS NULL", (key,)).fetchone():
        _delete(db, key)
    else:
        db.execute("UPDATE withheld SET forgotten_at = NULL WHERE key = ?", (key,))
        db.execute("UPDATE chunks SET state = 'masked' WHERE key = ?", (key,))
    for scope in scopes:
        reconcile(db, scope, ())


def drop_text(db: Db, key: int) -> None:
    """For a forgotten chunk that its source no longer has."""
    if db.execute("UPDATE withheld SET text = NULL WHERE key = ? AND text IS NOT NULL", (key,)).rowcount:
        chunks.note_residue(db, "removed")


def erase(db: Db, key: int) -> None:
    scopes = _scopes_that_hide(db, key)
    db.execute("UPDATE fingerprints SET chunk = NULL WHERE chunk = ?", (key,))
    db.execute("DELETE FROM withheld WHERE key = ?", (key,))
    db.execute("UPDATE chunks SET state = 'erased' WHERE key = ?", (key,))
    for scope in scopes:
        mask = mask_of(db, scope, erased_only=True)
        copies = db.execute("SELECT key, text FROM withheld WHERE key BETWEEN ? AND ?", keys.of_scope(scope))
        db.executemany("UPDATE withheld SET text = ? WHERE key = ?", _masked(mask, copies))
        for summary in _tainted_summaries(db, keys.of_scope(scope), erased_only=True):
            db.execute("DELETE FROM withheld WHERE key = ? AND forgotten_at IS NULL", (summary,))
        asked = db.execute(
            "SELECT q.id, q.text FROM queries AS q, scopes AS s"
            " WHERE s.id = ? AND (s.user IS NULL OR s.user = q.user)",
            (scope,),
        )
        db.executemany("UPDATE queries SET text = ? WHERE id = ?", _masked(mask, asked))
    if db.execute(
        "SELECT 1 FROM documents WHERE slot = ? AND source IS NULL", (keys.slot_of(key),)
    ).fetchone():
        _delete(db, key)
    chunks.note_residue(db, "erased")


def mask_of(db: Db, *scopes: int, erased_only: bool = False) -> Mask:
    sql = "SELECT lead, length, digest FROM fingerprints WHERE scope = ? AND (chunk IS NULL OR NOT ?)"
    return Mask(row for scope in scopes for row in db.execute(sql, (scope, erased_only)))


def reconcile(db: Db, scope: int, suspects: Iterable[int]) -> None:
    """Make the suspects, and whatever was masked before, show all that is not forgotten and no more."""
    mask, span = mask_of(db, scope), keys.of_scope(scope)
    held = db.execute("SELECT key FROM withheld WHERE key BETWEEN ? AND ?", span)
    for key in sorted({*suspects, *(key for (key,) in held)}):
        _show(db, key, mask)
    for key in _tainted_summaries(db, span):
        _show(db, key, None)


def summary_is_tainted(db: Db, slot: int, through: int, *, erased_only: bool = False) -> bool:
    """A model's summary may hold forgotten text in other words, so none that covers such text is used."""
    covered = db.execute(
        """SELECT 1 FROM chunks INDEXED BY chunks_altered LEFT JOIN withheld AS w USING (key)
           WHERE key BETWEEN ? AND ? AND state IS NOT NULL AND (position <= ? OR compacted)
           AND NOT (role = 'summary' AND state = 'masked')
           AND (NOT ? OR w.key IS NULL OR w.text = '' OR instr(w.text, ?))""",
        (*keys.of_slot(slot), through, erased_only, MARK),
    )
    return bool(covered.fetchall())


def tidy(db: Db, now: datetime, *, thorough: bool = False) -> None:
    """Erase what is due. When `thorough`, also wipe what cleared conversations left in the file."""
    cutoff = (iso(now - GRACE),)
    due = "SELECT key FROM withheld WHERE forgotten_at <= ?"
    expired = "FROM queries WHERE at <= ?"
    if db.execute(f"{due} UNION ALL SELECT id {expired} LIMIT 1", cutoff * 2).fetchall():
        with transaction(db):
            db.execute(f"DELETE {expired}", cutoff)
            for (key,) in db.execute(due, cutoff).fetchall():
                erase(db, key)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # with `secure_delete`, enough for the queries
    residue = dict(db.execute("SELECT kind, token FROM residue"))
    if ("erased" in residue or (residue and thorough)) and _wipe(db):
        with transaction(db):  # a token that has changed stands for text deleted meanwhile
            db.executemany("DELETE FROM residue WHERE kind = ? AND token = ?", residue.items())


def _wipe(db: Db) -> bool:
    """Deleted text stays in FTS5 until it is optimised, in pages until VACUUM, and in the WAL."""
    with transaction(db):
        db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
    with waiting(db):
        db.execute("VACUUM")
        blocked, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not blocked


def _delete(db: Db, key: int) -> None:
    """A cleared conversation goes with its last chunk."""
    chunks.delete(db, [key])
    slot = keys.slot_of(key)
    if not db.execute("SELECT 1 FROM chunks WHERE key BETWEEN ? AND ?", keys.of_slot(slot)).fetchone():
        db.execute("DELETE FROM documents WHERE slot = ? AND source IS NULL", (slot,))


def _stored(db: Db, key: int) -> tuple[str | None, int, str, str]:
    """State, digest, the text that is shown and the whole text."""
    found: tuple[str | None, int, str, str] = db.execute(
        "SELECT state, digest, c.text, coalesce(w.text, c.text) FROM chunks AS c"
        " LEFT JOIN withheld AS w USING (key) WHERE key = ?",
        (key,),
    ).fetchone()
    return found


def _show(db: Db, key: int, mask: Mask | None) -> None:
    """Without a mask, none of it is shown."""
    state, digest, shown, whole = _stored(db, key)
    if state in ("forgotten", "erased"):
        return
    text = "" if mask is None or mask.hides(digest) else mask(whole)
    if text == whole:
        db.execute("DELETE FROM withheld WHERE key = ?", (key,))
    else:
        db.execute("REPLACE INTO withheld VALUES (?, NULL, ?)", (key, whole))
    if text != shown:
        chunks.set_text(db, key, text)


def _may_repeat(db: Db, scope: int, phrases: set[Phrase]) -> set[int]:
    span = keys.of_scope(scope)
    everything = "SELECT key, text FROM chunks WHERE key BETWEEN ? AND ?"
    wanted = {" ".join(sorted(set(words.split(" ".join(one))) - set(ECHOES.values()))) for one in phrases}
    if not all(map(str.isascii, wanted)):  # FTS5 and fingerprints split other scripts differently
        return {key for key, _ in db.execute(everything, span)}
    matching = "SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ?"
    found = {key for one in wanted for (key,) in db.execute(matching, (one, *span))}
    # A number may be grouped in another way, and FTS5 then has other words for it.
    figures = {re.sub(r"\D", "", word)[:8] for phrase in phrases for word in phrase}
    if spaced := "|".join(r"[\W_a-zA-Z]{0,8}".join(figure) for figure in figures if len(figure) > 3):
        has_figure = re.compile(spaced).search
        found |= {key for key, text in db.execute(everything, span) if has_figure(text)}
    return found


def _tainted_summaries(db: Db, span: keys.Span, *, erased_only: bool = False) -> list[int]:
    altered = (
        "SELECT key FROM chunks INDEXED BY chunks_altered WHERE key BETWEEN ? AND ? AND state IS NOT NULL"
    )
    summaries = "SELECT key, position FROM chunks WHERE key BETWEEN ? AND ? AND role = 'summary'"
    return [
        key
        for slot in sorted({keys.slot_of(key) for (key,) in db.execute(altered, span)})
        for key, position in db.execute(summaries, keys.of_slot(slot)).fetchall()
        if summary_is_tainted(db, slot, position, erased_only=erased_only)
    ]


def _scopes_that_hide(db: Db, key: int) -> set[int]:
    return {scope for (scope,) in db.execute("SELECT scope FROM fingerprints WHERE chunk = ?", (key,))}


def _masked(mask: Mask, rows: Iterable[tuple[int, str | None]]) -> list[tuple[str, int]]:
    return [(masked, row_id) for row_id, text in rows if text and (masked := mask(text)) != text]

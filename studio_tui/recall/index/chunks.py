"""Writing chunks, so that their text, terms, vector and document's count always agree."""

from collections.abc import Iterable
from typing import Literal

from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK
from studio_tui.recall.words import searchable


def note_residue(db: Db, kind: Literal["removed", "erased"]) -> None:
    """Deleted text may linger in the file's bytes until `tidying` wipes it."""
    db.execute("REPLACE INTO residue VALUES (?, random())", (kind,))


def set_text(db: Db, key: int, text: str, state: str | None = None) -> None:
    state = state or ("masked" if not text or MARK in text else None)
    (old,) = db.execute("SELECT text FROM chunks WHERE key = ?", (key,)).fetchone()
    db.execute("UPDATE chunks SET text = ?, state = ? WHERE key = ?", (text, state, key))
    if text != old:
        _unlist(db, key, old)
        _list(db, key, text)


def delete(db: Db, doomed: Iterable[int]) -> None:
    for key in sorted(doomed):  # FTS5 starts a new segment whenever row ids go backwards
        (text,) = db.execute("SELECT text FROM chunks WHERE key = ?", (key,)).fetchone()
        _unlist(db, key, text)
        db.execute("DELETE FROM chunks WHERE key = ?", (key,))
        db.execute("DELETE FROM withheld WHERE key = ?", (key,))
        note_residue(db, "removed")


def move(db: Db, slot: int, new_slot: int) -> None:
    """Give a document's chunks to another scope."""
    span, shift = keys.of_slot(slot), keys.of_slot(new_slot).first - keys.of_slot(slot).first
    rows = db.execute("SELECT key, text FROM chunks WHERE key BETWEEN ? AND ?", span).fetchall()
    for key, text in rows:
        _unlist(db, key, text)
    db.execute("UPDATE documents SET slot = ? WHERE slot = ?", (new_slot, slot))
    for table in "chunks", "withheld":
        db.execute(f"UPDATE {table} SET key = key + ? WHERE key BETWEEN ? AND ?", (shift, *span))
    for key, text in rows:
        _list(db, key + shift, text)


def _list(db: Db, key: int, text: str) -> None:
    if text:
        db.execute("INSERT INTO terms (rowid, text) VALUES (?, ?)", (key, searchable(text)))
        db.execute("UPDATE documents SET active = active + 1 WHERE slot = ?", (keys.slot_of(key),))


def _unlist(db: Db, key: int, text: str) -> None:
    if text:
        db.execute("INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)", (key, searchable(text)))
        db.execute("DELETE FROM vectors WHERE key = ?", (key,))
        db.execute("UPDATE documents SET active = active - 1 WHERE slot = ?", (keys.slot_of(key),))

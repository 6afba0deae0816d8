"""What falls due in the index, and wiping deleted text from the file's bytes."""

from datetime import datetime

from stores.times import iso
from studio_tui.core.text.secrets import mask_secrets
from studio_tui.recall.index import chunks, forgetting
from studio_tui.recall.index.file import Db, transaction, waiting
from studio_tui.recall.index.fingerprints import fingerprint, phrases_of
from studio_tui.recall.index.forgetting import GRACE

_DUE = "SELECT DISTINCT forgetting FROM withheld WHERE forgotten_at <= ?"
_EXPIRED = "FROM queries WHERE at <= ?"


def is_due(db: Db, now: datetime) -> bool:
    return _has_expired(db, now) or _has_residue(db, "erased") or has_secrets(db)


def has_secrets(db: Db) -> bool:
    return _has_residue(db, "secrets")


def tidy(db: Db, now: datetime, *, thorough: bool = False) -> bool:
    """Erase what is due. When `thorough`, also wipe what cleared conversations left in the file.

    Gives False if another process's long read kept deleted text in the WAL. The next run tries again.
    """
    if has_secrets(db):
        with transaction(db):
            if db.execute("DELETE FROM residue WHERE kind = 'secrets'").rowcount:
                _mask_secrets(db)
    if _has_expired(db, now):
        cutoff = (iso(now - GRACE),)
        with transaction(db):
            db.execute(f"DELETE {_EXPIRED}", cutoff)
            for (due,) in db.execute(_DUE, cutoff).fetchall():
                forgetting.erase(db, due)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # With `secure_delete`, this is enough for the queries.
    residue = dict(db.execute("SELECT kind, token FROM residue"))
    if "erased" in residue or (residue and thorough):
        if not _wipe(db):
            return False
        with transaction(db):  # A token that has changed stands for text that was deleted meanwhile.
            db.executemany("DELETE FROM residue WHERE kind = ? AND token = ?", residue.items())
    return True


def _has_expired(db: Db, now: datetime) -> bool:
    return bool(
        db.execute(f"{_DUE} UNION ALL SELECT id {_EXPIRED} LIMIT 1", [iso(now - GRACE)] * 2).fetchall()
    )


def _has_residue(db: Db, kind: str) -> bool:
    return bool(db.execute("SELECT 1 FROM residue WHERE kind = ?", (kind,)).fetchall())


def _mask_secrets(db: Db) -> None:
    """In every text that an earlier release stored, whether or not its source can still be read."""

    def with_secrets(select: str) -> list[tuple[str, int]]:
        rows = db.execute(select)
        return [(masked, key) for key, text in rows if text and (masked := mask_secrets(text)) != text]

    shown = with_secrets("SELECT key, text FROM chunks")
    withheld = with_secrets("SELECT key, text FROM withheld")
    asked = with_secrets("SELECT id, text FROM queries")
    for text, key in shown:
        chunks.set_text(db, key, text)
    db.executemany("UPDATE withheld SET text = ? WHERE key = ?", withheld)
    db.executemany("UPDATE queries SET text = ? WHERE id = ?", asked)
    # From now on, a repeat of forgotten text has the mask where its fingerprint had the secret.
    db.executemany(
        "INSERT INTO fingerprints SELECT DISTINCT owner, forgetting, ?, ?, ? FROM fingerprints"
        " WHERE forgetting = (SELECT forgetting FROM withheld WHERE key = ?)",
        [(*fingerprint(phrase), key) for text, key in withheld for phrase in phrases_of(text)],
    )
    if shown or withheld or asked:
        chunks.note_residue(db, "erased")


def _wipe(db: Db) -> bool:
    """Deleted text stays in FTS5 until it is optimised, in pages until VACUUM, and in the WAL."""
    with transaction(db):
        db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
    with waiting(db):
        db.execute("VACUUM")
        blocked, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not blocked

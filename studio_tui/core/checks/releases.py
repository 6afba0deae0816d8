"""Which release of Anvia writes a store now. No version is stored, so the newest messages must tell."""

from enum import Enum, auto

from stores.models.messages import Text
from stores.reader import MemoryReader

OLD_DIALECT, NEW_DIALECT = "0.x", "1.0"
SAMPLED_CONVERSATIONS = 25
LONGEST_SAMPLED = 500


class StoreWriters(Enum):
    UNKNOWN = auto()
    """Nothing shows that 1.x has written to it."""
    UPGRADED = auto()
    """1.x writes to it, and 0.x has not since 1.x began."""
    BOTH = auto()
    """They take turns, as two agents that share the store would."""


async def store_writers(reader: MemoryReader) -> StoreWriters:
    if reader.format.name != "anvia":
        return StoreWriters.UNKNOWN
    newest = await reader.page(limit=SAMPLED_CONVERSATIONS)
    refs = [one.ref for one in newest.items if one.message_count <= LONGEST_SAMPLED]
    times: dict[str | None, list[str]] = {OLD_DIALECT: [], NEW_DIALECT: [], None: []}
    plain_new_times = []  # A row with other parts may be an old one that a repair has converted.
    async for history in reader.stream(refs, media=False):
        for record in history.records:
            if record.message and record.created_at:
                dialect = reader.format.dialect(record.message)
                times.setdefault(dialect, []).append(record.created_at)
                if dialect == NEW_DIALECT and all(type(part) is Text for part in record.message.parts):
                    plain_new_times.append(record.created_at)
        for failure in history.failures:
            for prompt in failure.messages[:1]:
                times.setdefault(reader.format.dialect(prompt), []).append(failure.created_at)
    if not times[NEW_DIALECT]:
        return StoreWriters.UNKNOWN
    is_old_over = max(times[OLD_DIALECT], default="") <= min(plain_new_times or times[NEW_DIALECT])
    return StoreWriters.UPGRADED if is_old_over else StoreWriters.BOTH

"""Anvia Studio's session store. Its messages are Anvia's, so it shares that format's name and rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.anvia.format import AnviaFormat
from stores.models.messages import Message
from stores.reader import MemoryReader

if TYPE_CHECKING:
    from stores.formats.studio.records import StudioRecords


class StudioFormat(AnviaFormat):
    title = "Anvia Studio"
    marks = (
        {"agentid", "title", "metadata"},
        {"sessionid", "messageindex"},
        {"sessionid", "transcript"},
        {"sessionid", "sequence"},
        {"sessionid", "observations"},
        {"pipelineid"},
    )
    usual_files = ()

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        from stores.formats.studio.layouts import find_studio_tables
        from stores.formats.studio.reader import StudioReader

        found = [StudioReader(db, self, one) for one in find_studio_tables(tables) if db.kind == "sqlite"]
        if len(found) > 1:  # An upgrade leaves empty tables beside the old ones.
            return [reader for reader in found if not await reader.is_empty()] or found[:1]
        return found

    def records_of(self, readers: Sequence[MemoryReader]) -> "list[StudioRecords]":
        """The runs, logs, traces and pipelines beside the sessions that `find` found."""
        from stores.formats.studio.reader import StudioReader
        from stores.formats.studio.records import StudioRecords

        return [StudioRecords(reader) for reader in readers if isinstance(reader, StudioReader)]

    def decode(self, stored: Any) -> Message:
        """Studio stores a system message's text as its first part."""
        match stored:
            case {"role": "system", "content": [{"text": text}, *_]}:
                stored["content"] = text
            case {"role": "system", "content": []}:
                stored["content"] = ""
        return super().decode(stored)

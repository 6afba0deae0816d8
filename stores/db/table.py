"""A table as a catalogue describes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import eq

from stores.db.query import quote


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]
    """Each column's declared type, in lower case."""
    references: dict[str, str] = field(default_factory=dict)
    """For each foreign key column, the `label` of the table that it points to."""
    schema: str | None = None
    is_readable: bool = True
    is_view: bool = False
    """Its rows are those of other tables, here or on another server."""

    @cached_property
    def keys(self) -> dict[str, str]:
        """Its columns by a plain key, so that `scopeKey`, `scope_key` and `scope_key_json` need no cases."""
        return {name.lower().removesuffix("_json").replace("_", ""): name for name in self.columns}

    def has(self, keys: set[str]) -> bool:
        return self.keys.keys() >= keys

    def companion(self, candidates: "Sequence[Table]", in_any_schema: bool = False) -> "Table | None":
        """The one that belongs with this table: by a foreign key, or else by the name most like its own."""

        def closeness(other: Table) -> tuple[bool, int, int, int]:
            is_linked = other.label in self.references.values() or self.label in other.references.values()
            # The tables of a set share a prefix or a suffix. A backup's longer name comes second.
            ends = _shared_start(self.label, other.label), _shared_start(self.label[::-1], other.label[::-1])
            return is_linked, *ends, -len(other.label)

        near = [other for other in candidates if in_any_schema or other.schema == self.schema]
        return max(near, key=closeness, default=None)

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def sql(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}" if self.schema else quote(self.name)


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))

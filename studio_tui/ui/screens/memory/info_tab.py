"""What is known about the conversation itself."""

from collections.abc import Sequence

from rich.text import Text

from stores import jsontext
from studio_tui import render
from studio_tui.core.project.tenants import tenant_of
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Line, Paragraph, Piece, facts, json_value, prose, section
from studio_tui.render.text import MUTED, WARNING, age, count, joined, line, number, safe, when
from studio_tui.ui.screens.memory.tab import ConversationTab


class InfoTab(ConversationTab):
    _items: Sequence[tuple[Sequence[Piece], str]] = ()
    """The pieces of each item, and the text that `y` copies from it."""

    async def prepare(self) -> None:
        facts_shown = [(name, value) for name, value in self._facts() if value]
        values = [value.plain if isinstance(value, Text) else value for _, value in facts_shown]
        rows = [([piece], value) for piece, value in zip(facts(facts_shown), values, strict=True)]
        self._items = [*rows, *self._siblings(), *self._findings(), self._metadata()]

    def __len__(self) -> int:
        return len(self._items)

    def pieces(self, index: int) -> Sequence[Piece]:
        return self._items[index][0]

    def link(self, index: int) -> str | None:
        survey, copied = self.opened.survey, self._items[index][1]
        return copied if survey and any(one.ref == copied for one in survey.siblings) else None

    async def copy(self, index: int) -> str:
        return self._items[index][1]

    def _facts(self) -> list[tuple[str, Text | str]]:
        thread, one = self.thread, self.thread.conversation
        source, positions = thread.source, thread.positions
        span = f", #{positions[0]} to #{positions[-1]}" if positions else ""
        return [
            ("Ref", one.ref),
            ("Session id", one.session_id),
            ("Title", one.title or ""),
            ("Scope key", one.scope_key or ""),
            ("User", joined(user_name(one.user_id), "no user is stored" if one.anonymous else None)),
            ("Tenant", tenant_of(one, self.opened.workspace.setup.tenant_key) or ""),
            (
                "Agents",
                ", ".join(one.agent_ids) or Text("not stored; anvia-studio.toml can name them", MUTED),
            ),
            ("Source", joined(line(source.label), source.ref)),
            ("Adapter", joined(line(source.reader.kind), source.reader.format.title, source.place)),
            ("Created", self._time(one.created_at)),
            ("Updated", self._time(one.updated_at)),
            ("Messages", f"{number(len(thread))}{span}"),
            ("Failed runs", number(len(thread.failures)) if thread.failures else ""),
            ("Problem", safe(one.error or "", WARNING)),
        ]

    def _time(self, time: str) -> Text:
        if not time:
            return Text("not stored", MUTED)
        since = age(time, self.now)
        return joined(when(time, style=""), "UTC", {"now": "just now", "?": None}.get(since, f"{since} ago"))

    def _metadata(self) -> tuple[list[Piece], str]:
        one = self.thread.conversation
        if one.raw_metadata is not None:
            return [*section("Metadata (invalid)"), *prose(one.raw_metadata, WARNING, 2)], one.raw_metadata
        body = json_value(one.metadata, 2) if one.metadata else [_note("none")]
        return [*section("Metadata"), *body], jsontext.pretty(one.metadata)

    def _findings(self) -> list[tuple[list[Piece], str]]:
        survey = self.opened.survey
        if not (survey and survey.findings):
            return [([*section("Findings"), _note("none" if survey else "checking…")], "")]
        found = [(render.checks.finding_pieces(one), f"{one.rule}: {one.message}") for one in survey.findings]
        return [(section("Findings"), ""), *found]

    def _siblings(self) -> list[tuple[list[Piece], str]]:
        survey = self.opened.survey
        rows: list[tuple[list[Piece], str]] = []
        for one in survey.siblings if survey else ():
            text = joined(line(one.scope_key or one.user_id), count(one.message_count, "message"), one.ref)
            rows.append(([Paragraph(text, hang=2, indent=2)], one.ref))
        if not (rows or self.thread.conversation.scope_key):
            return []
        note = (
            "the same session id under another scope key; Enter opens one"
            if rows
            else "none"
            if survey
            else "checking…"
        )
        return [([*section("Sibling scopes"), _note(note)], ""), *rows]


def _note(text: str) -> Piece:
    return Line(Text(text, MUTED), indent=2)

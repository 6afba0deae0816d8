"""How runs follow one another."""

from collections.abc import Iterator

from studio_tui.core.checks.rows import Rows, Subject
from studio_tui.core.checks.rule import Finding, Rule, quoted

Seen = tuple[int, int, str | None, str]
"""A message's fingerprint, position, run and role."""


class ResavedHistory(Rule):
    name = "resaved-history"
    severity = "warning"
    fix = "Delete the repeats. Pass the agent only the new prompt: its memory adds the history."

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.recent: list[Seen] = []
        self.triples: dict[int, Seen] = {}
        """The first of every three consecutive messages, by their joint fingerprint."""
        self.repeats_until = -1

    def read(self, rows: Rows) -> Iterator[Finding]:
        seen = self.recent + [
            (hash((record.role, text)), record.position, record.run_id, record.role)
            for record, _, text in rows.messages
        ]
        self.recent = seen[-2:]
        for first, second, third in zip(seen, seen[1:], seen[2:], strict=False):
            original = self.triples.setdefault(hash((first[0], second[0], third[0])), first)
            if original is first:
                continue
            goes_on = first[1] < self.repeats_until
            if goes_on or _is_resaved(original, first, second, third):
                self.repeats_until = third[1]
                if not goes_on:
                    yield self.found(
                        first[1],
                        f"From here on, the messages from #{original[1]} are stored again under another run. "
                        "The model reads them twice, and they are paid for twice.",
                    )


def _is_resaved(original: Seen, *repeats: Seen) -> bool:
    """A user who answers "yes" to the same question again and again does so in a new run each time."""
    fingerprints, _, runs, roles = map(set, zip(*repeats, strict=True))
    if runs == {None}:  # Studio stores no run ids, but a prompt starts a run
        return len(fingerprints) == 3 and "user" in roles
    return repeats[0][2] != original[2] and len(fingerprints) >= (2 if len(runs) == 1 else 3)


class InterleavedRuns(Rule):
    name = "interleaved-runs"
    severity = "warning"
    fix = "Run one prompt at a time in each conversation: queue the next, or cancel the first."
    current: str | None = None

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.started: set[str] = set()
        self.reported: set[frozenset[str]] = set()

    def read(self, rows: Rows) -> Iterator[Finding]:
        for record in rows.records:
            run, other = record.run_id, self.current
            if run == other or not run:
                continue
            if record.role == "system" and record.message and record.message.compacted_count:
                continue
            if other and run in self.started and (pair := frozenset((run, other))) not in self.reported:
                self.reported.add(pair)
                yield self.found(
                    record.position,
                    f"Run {quoted(run)} goes on after rows of run {quoted(other)}. The two ran at once, "
                    "so the model reads their prompts and replies mixed up.",
                )
            self.started.add(run)
            self.current = run

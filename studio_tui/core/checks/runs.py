"""How runs follow one another."""

from array import array
from collections.abc import Iterator

from studio_tui.core.checks.rows import Rows, Subject, is_summary
from studio_tui.core.checks.rule import Finding, Rule, quoted


class ResavedHistory(Rule):
    name = "resaved-history"
    severity = "warning"
    fix = "Delete the repeats. Pass the agent only the new prompt: its memory adds the history."
    prompts = 0
    last_repeat = -2

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        # A number for each message, by index: what it says, its run, its position.
        self.said, self.runs, self.positions = array("q"), array("q"), array("q")
        self.first_at: dict[int, int] = {}
        """Where each three consecutive messages first start."""

    def read(self, rows: Rows) -> Iterator[Finding]:
        said, start = self.said, max(0, len(self.said) - 2)
        for record, _, text in rows.messages:
            self.prompts += record.role == "user"  # Studio stores no run ids, but a prompt starts a run
            said.append(hash((record.role, text)))
            self.runs.append(hash(record.run_id or self.prompts))
            self.positions.append(record.position)
        triples = zip(said[start:], said[start + 1 :], said[start + 2 :], strict=False)
        for index, triple in enumerate(map(hash, triples), start):
            original = self.first_at.setdefault(triple, index)
            if original == index:
                continue
            if index == self.last_repeat + 1:
                self.last_repeat = index
            elif self._is_resaved(original, index):
                self.last_repeat = index
                yield self.found(
                    self.positions[index],
                    f"From here on, the messages from #{self.positions[original]} are stored again under "
                    "another run. The model reads them twice, and they are paid for twice.",
                )

    def _is_resaved(self, original: int, index: int) -> bool:
        """A user who answers "yes" to the same question again and again does so in a new run each time."""
        kinds, runs = len(set(self.said[index : index + 3])), len(set(self.runs[index : index + 3]))
        return self.runs[original] != self.runs[index] and kinds >= (2 if runs == 1 else 3)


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
            if run == other or not run or is_summary(record):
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

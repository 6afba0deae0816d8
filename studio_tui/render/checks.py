"""Findings: beside their row, in a list, and as a report."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from studio_tui.core.checks import Finding, Severity, StoreCheck
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.table import Cell, Column, row
from studio_tui.render.text import BAD, GOOD, MUTED, WARNING, count, joined, line, number

COLUMNS = [
    Column("Rule", 23),
    Column("Conversation", 20),
    Column("Row", 6, right=True),
    Column("Finding", 16, flexible=True, optional=1),
]
_SIGNS = {"error": ("✗", BAD), "warning": ("!", WARNING)}


def severity_mark(severity: Severity | None) -> Text:
    return Text(*_SIGNS[severity]) if severity else Text()


def finding_heading(finding: Finding) -> Text:
    sign, colour = _SIGNS[finding.severity]
    row = None if finding.position is None else f"#{finding.position}"
    return joined(Text(f"{sign} {finding.rule}", f"bold {colour}"), finding.severity, row)


def finding_pieces(finding: Finding, indent: int = 0) -> list[Piece]:
    return [
        Line(finding_heading(finding), mark=True, indent=indent),
        Paragraph(line(finding.message), indent=indent + 2),
        Paragraph(Text.assemble(("Fix: ", MUTED), line(finding.fix)), indent=indent + 2),
    ]


def tally(errors: int, warnings: int) -> Text:
    if not errors and not warnings:
        return Text("no findings", GOOD)
    return joined(
        Text(count(errors, "error"), BAD) if errors else None,
        Text(count(warnings, "warning"), WARNING) if warnings else None,
    )


def report(findings: Sequence[Finding]) -> Iterator[Piece]:
    for (source, ref, session_id), own in groupby(
        findings, lambda one: (one.source, one.ref, one.session_id)
    ):
        yield Paragraph(joined(line(session_id, "bold"), ref if ref != session_id else None, source))
        for finding in own:
            yield from finding_pieces(finding, 2)
        yield Line()


def outcome(checked: int, found: Text) -> Text:
    return joined(Text(f"{count(checked, 'conversation')} checked"), found if checked else None)


def closing_line(check: StoreCheck) -> list[Piece]:
    is_quiet = check.known and not (check.errors or check.warnings)
    found = Text("nothing new", GOOD) if is_quiet else tally(check.errors, check.warnings)
    known = f"{number(check.known)} known" if check.known else None
    hint = "`anvia-studio repair` shows how to mend the errors." if check.errors else None
    return [Paragraph(joined(outcome(check.checked, joined(found, known)), hint))]


def finding_row(finding: Finding, width: int) -> list[Text]:
    sign, colour = _SIGNS[finding.severity]
    place = "" if finding.position is None else f"#{finding.position}"
    cells: list[Cell] = [
        Text(f"{sign} {finding.rule}", colour),
        finding.session_id,
        Text(place, MUTED),
        line(finding.message, MUTED),
    ]
    return [row(COLUMNS, cells, width)]


def finding_details(finding: Finding) -> list[Piece]:
    names = dict.fromkeys((finding.session_id, finding.ref, finding.source))
    return [*finding_pieces(finding), Paragraph(joined(*names), indent=2)]

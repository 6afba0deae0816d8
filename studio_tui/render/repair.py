"""A repair for people: what is wrong, what changes, and how to apply it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from rich.text import Text

from studio_tui.core.checks import Finding
from studio_tui.core.repair import Repair, RepairPlan, Unrepairable
from studio_tui.core.repair.saving import full_path
from studio_tui.render.checks import finding_heading
from studio_tui.render.diff import Item, diff_items, side_names
from studio_tui.render.pieces import Drawn, Line, Paragraph, Piece
from studio_tui.render.text import ACCENT, BAD, GOOD, MUTED, WARNING, count, joined, line, safe

SHOWN_EDITS = 20


def plan_items(plan: RepairPlan) -> list[Item]:
    items: list[Item] = []
    for repair in plan.repairs:
        changes = diff_items(repair.diff, with_ids=True) if repair.diff else []
        items += [Item(partial(_summary, repair)), *changes, Item(lambda: [Line()])]
    for _, own in groupby(plan.unrepairable, lambda one: one.findings[0].ref):
        items.append(Item(partial(_unrepairable, list(own))))
    return items


def report(plan: RepairPlan) -> Iterator[Piece]:
    for item in plan_items(plan):
        yield from item.pieces()
    yield Paragraph(outcome(plan))


def outcome(plan: RepairPlan) -> Text:
    stuck = len({one.findings[0].ref for one in plan.unrepairable})
    repaired = f"{count(len(plan.repairs), 'repair')}, verified on a copy"
    return joined(
        Text(f"{count(plan.checked, 'conversation')} checked"),
        Text(repaired, GOOD) if plan.repairs else None,
        Text(f"{stuck:,} cannot be repaired", BAD) if stuck else None,
        Text(f"{count(plan.other_errors, 'error')} of other rules left", WARNING)
        if plan.other_errors
        else None,
        Text(f"{plan.deferred:,} more wait: apply this, and run it again", WARNING)
        if plan.deferred
        else None,
        None if plan.repairs or stuck else Text("nothing to repair", GOOD),
    )


def next_step(plan: RepairPlan, file: str | None, undo_file: str | None) -> list[Piece]:
    """How a command ends."""
    if file:
        return [Line(), *saved(plan, file, undo_file, wraps_code=False)]
    return [
        Paragraph(
            Text("-o FILE writes the script, and --undo FILE the one that puts everything back.", MUTED)
        )
    ]


def saved(plan: RepairPlan, file: str, undo_file: str | None, wraps_code: bool = True) -> list[Piece]:
    """What was written, and how to apply it. Code that a terminal wraps by itself can be copied whole."""
    words = f"Wrote {file}" + (f", and {undo_file} to undo it." if undo_file else ".")
    pieces: list[Piece] = [Paragraph(safe(f"{words} The database is unchanged."))]
    for paragraph in plan.how_to_apply(full_path(file)):
        if not paragraph.startswith(" "):
            pieces.append(Paragraph(safe(paragraph)))
        elif wraps_code:
            pieces.append(Paragraph(safe(paragraph, ACCENT), hang=4))
        else:
            pieces.append(Drawn(partial(_unwrapped, safe(paragraph, ACCENT))))
    return pieces


def _unwrapped(text: Text, width: int) -> list[Text]:
    return [text]


def _name(session_id: str, ref: str) -> Piece:
    return Paragraph(joined(line(session_id, "bold"), ref if ref != session_id else None))


def _found(findings: Sequence[Finding]) -> Iterator[Piece]:
    for finding in findings[:SHOWN_EDITS]:
        yield Line(finding_heading(finding), indent=2)
        yield Paragraph(line(finding.message), indent=4)
    yield from _more(len(findings), "more finding")


def _more(total: int, noun: str) -> list[Piece]:
    return (
        [Line(Text(f"and {count(total - SHOWN_EDITS, noun)}", MUTED), indent=2)]
        if total > SHOWN_EDITS
        else []
    )


def _summary(repair: Repair) -> list[Piece]:
    edits = (Text.assemble(("✓ ", GOOD), line(edit)) for edit in repair.edits[:SHOWN_EDITS])
    sides = Drawn(partial(side_names, Text("as stored", "bold"), Text("repaired", "bold")))
    return [
        _name(repair.session_id, repair.ref),
        *_found(repair.findings),
        *(Paragraph(text, hang=2, indent=2) for text in edits),
        *_more(len(repair.edits), "more edit"),
        *(
            [Line(), sides]
            if repair.diff
            else [Line(Text("Name it as REF to see its diff.", MUTED), indent=2)]
        ),
    ]


def _unrepairable(left: Sequence[Unrepairable]) -> list[Piece]:
    first = left[0].findings[0]
    pieces = [_name(first.session_id, first.ref)]
    for one in left:
        reason = Text.assemble(("Not repaired: ", BAD), line(one.reason))
        pieces += [*_found(one.findings), Paragraph(reason, indent=4)]
    return [*pieces, Line()]

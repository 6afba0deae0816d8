"""Pipelines, and a run with its stages, input, output and logs."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from rich.text import Text

from stores.models.studio import Log, Pipeline, PipelineRun
from studio_tui.core.studio.pipelines import OpenRun
from studio_tui.core.studio.traces import WaterfallRow
from studio_tui.render.pieces import Line, Paragraph, Piece, json_value, section
from studio_tui.render.printing import listing
from studio_tui.render.studio.logs import logs_table
from studio_tui.render.studio.values import (
    error_pieces,
    error_text,
    invalid_pieces,
    status_mark,
    status_text,
    took,
    value_pieces,
)
from studio_tui.render.studio.waterfall import waterfall
from studio_tui.render.table import Column, fit, sides
from studio_tui.render.text import BAD, MUTED, age, joined, line, number, when


def pipelines_table(pipelines: Sequence[Pipeline], total: int) -> list[Piece]:
    columns = [Column("Id"), Column("Runs", right=True), Column("Last run (UTC)"), Column("Last status")]
    rows = [
        [
            line(one.id),
            Text(number(one.run_count)),
            when(one.last_run_at),
            status_text(one.last_status) if one.last_status else Text(),
        ]
        for one in pipelines
    ]
    return listing(columns, rows, total, "No pipeline has run.")


def run_rows(run: PipelineRun, now: datetime, width: int) -> list[Text]:
    error = run.fields.get("error")
    head = Text.assemble(status_mark(run.status), " ", joined(line(run.id[:8]), took(run.duration_ms)))
    about = line(run.text("inputStart"), MUTED) if error is None else line(error_text(error), BAD)
    return [
        sides(head, Text(age(run.text("startedAt"), now), MUTED), width),
        fit(Text.assemble("  ", about), width),
    ]


def whole_pipeline(runs: Sequence[OpenRun], logs: Sequence[Log]) -> Iterator[Piece]:
    for opened in runs:
        yield Line(line(f"run {opened.run.id}", "bold"))
        yield from chain.from_iterable(run_items(opened))
        yield Line()
    yield Line(Text("Logs", "bold"))
    yield from logs_table(logs)


def run_items(opened: OpenRun, now: datetime | None = None) -> list[list[Piece]]:
    run = opened.run
    head = joined(status_text(run.status), took(run.duration_ms), when(run.text("startedAt"), now))
    stages = waterfall(opened.stages, run.duration_ms, _details, printed=False)
    stored = (key for key in ("input", "output", "metadata") if key not in run.invalid)
    return [
        [Paragraph(head), *error_pieces(run), *invalid_pieces(run), Line()],
        *(stages or [[Line(Text("No stages are logged.", MUTED))]]),
        section("Input and output"),
        *(value_pieces(key, run.fields.get(key)) for key in stored),
    ]


def _details(stage: WaterfallRow) -> list[Piece]:
    return json_value(stage.row.body(), 4)

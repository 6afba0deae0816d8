"""From the runs of an Agno session to its history."""

from collections.abc import Iterator
from typing import Any

from stores.decoder import Decoder
from stores.formats.values import objects_in, text_or_none, token_counts
from stores.models.base import Json, is_count, value_at
from stores.models.generation import Generation
from stores.models.memory import Conversation, Failure, History
from stores.models.past import Branch, OtherUsage, Past
from stores.models.record import Record
from stores.times import iso

SUMMARY_POSITION = 0
"""Kept for the session's summary, so that no message moves when one is written."""
_NOT_SENT = {"PAUSED": "paused run", "CANCELLED": "cancelled run", "ERROR": "failed run"}


def history_of(format: Decoder, about: Conversation, summary: Any, runs: list[Json | Record]) -> History:
    """A run that cannot be read is given as the record that says so."""
    history = History(about, [], past=(past := Past()))
    current, instructions = history.records, None
    if summary:
        current.append(format.fill(Record(SUMMARY_POSITION, "system"), summary))
    for run in _with_steps(runs):
        start = (current[-1].position if current else SUMMARY_POSITION) + 1
        if isinstance(run, Record):
            run.position = start
            current.append(run)
            continue
        status, is_copy = str(run.get("status")), bool(run.get("forked_from_session_id"))
        aside = (
            "regenerated" if status == "REGENERATED" else "team member" if run.get("parent_run_id") else None
        )
        records = _records(
            format, run, start, instructions.message.text if instructions and instructions.message else None
        )
        past.other_usage += _other_models(run, is_copy)
        if aside:
            past.branches.append(Branch(aside, current[-1].position if current else None, records))
            paid = (one for one in records if one.role == "assistant")
            past.other_usage += [
                OtherUsage(aside, one.created_at, one.generation, is_copy) for one in paid if one.generation
            ]
            continue
        for record in records:
            record.is_copy = is_copy
            if record.role != "system":
                record.left_out = _NOT_SENT.get(status)
            else:
                if instructions:
                    instructions.left_out = "earlier instructions"
                instructions = record
        current += records
        if status == "ERROR":
            history.failures.append(
                Failure(text_or_none(run.get("run_id")), _time(run) or "", run.get("content"))
            )
    return history


def usage_in(metrics: Any) -> dict[str, float]:
    """Agno leaves out the figures that are zero."""
    if type(metrics) is not dict:
        return {}
    names = ("input_tokens", "output_tokens", "total_tokens", "cache_read_tokens", "cache_write_tokens")
    return token_counts(*map(metrics.get, names))


def _with_steps(runs: list[Json | Record]) -> Iterator[Json | Record]:
    """A workflow's run has no messages of its own: they are in the runs of its steps, which it holds."""
    stored_apart = {str(run.get("run_id")) for run in runs if type(run) is dict}
    for run in runs:
        if type(run) is dict and "workflow_id" in run and not run.get("messages"):
            steps = objects_in(run.get("step_executor_runs"))
            for step in (step for step in steps if str(step.get("run_id")) not in stored_apart):
                is_member = step.get("parent_run_id") != run.get("run_id")
                yield step if is_member else step | {"parent_run_id": None}
            if not steps:  # They were functions, so Agno's own history is the input and the output.
                said = {
                    "user": run.get("input"),
                    "assistant": run.get("status") == "COMPLETED" and run.get("content"),
                }
                time = run.get("created_at")
                yield run | {
                    "messages": [
                        {"role": role, "content": text, "created_at": time}
                        for role, text in said.items()
                        if text
                    ]
                }
                continue
        yield run


def _records(format: Decoder, run: Json, start: int, instructions: str | None) -> list[Record]:
    """A run repeats the system prompt, and may repeat earlier turns. Neither repeat is a record."""
    records: list[Record] = []
    run_id, model, provider = (text_or_none(run.get(key)) for key in ("run_id", "model", "model_provider"))
    stored = run.get("messages")
    for message in stored if type(stored) is list else ():
        is_repeat = value_at(message, "role") == "system" and message.get("content") == instructions
        if is_repeat or value_at(message, "from_history"):
            continue
        record = format.fill(
            Record(start + len(records), "unknown", run_id, created_at=_time(message)), message
        )
        if record.role == "assistant" and (model or record.generation):
            record.generation = Generation(
                provider, model, record.generation.usage if record.generation else {}
            )
        records.append(record)
    return records


def _other_models(run: Json, is_copy: bool) -> list[OtherUsage]:
    """A run's metrics are split by purpose. Those of `model` are in its messages already."""
    details = value_at(run, "metrics", "details")
    return [
        OtherUsage(
            purpose.removesuffix("_model").replace("_", " "),
            _time(run),
            Generation(text_or_none(one.get("provider")), text_or_none(one.get("id")), usage_in(one)),
            is_copy,
        )
        for purpose, models in (details.items() if type(details) is dict else ())
        if purpose != "model" or not run.get("messages")
        for one in objects_in(models)
    ]


def _time(stored: Any) -> str | None:
    seconds = value_at(stored, "created_at")
    return iso(1000 * seconds) if is_count(seconds) else None

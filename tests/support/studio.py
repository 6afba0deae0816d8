"""Rows of Studio's runs, logs, traces and pipelines, for `write_studio(rows=...)`."""

from sample_data.conversation import Conversation, moment
from sample_data.messages import usage, user


def session(name, minute=0, agent="support", messages=None, **more):
    messages = [user(f"About {name}")] if messages is None else messages
    return Conversation(
        name, messages, agent_id=agent, title=f"Title {name}", at=moment(minutes=minute), **more
    )


def said(role, text, **more):
    return {"kind": "message", "role": role, "text": text, **more}


def called(name, call_id, **more):
    return {"kind": "tool", "toolName": name, "callId": call_id, **more}


def run(run_id, session_id, entries, second=0, status="success", **cells):
    times = {"created_at": moment(seconds=second), "updated_at": moment(seconds=second + 2)}
    row = {"run_id": run_id, "session_id": session_id, "status": status, "transcript_json": entries}
    return "session_runs", row | times | cells


def log(owner, sequence, event, level="info", table="session", at_ms=0, **cells):
    row = {"id": f"{owner}-{sequence}", f"{table}_id": owner, "sequence": sequence, "level": level}
    words = {"category": "run", "event": event, "message": f"Logged {event}"}
    return f"{table}_logs", row | words | {"timestamp": moment(milliseconds=at_ms)} | cells


def observation(name, kind="generation", start_ms=0, parent=None, tokens=None, status="success", **more):
    stored = {"id": name, "kind": kind, "name": name, "status": status, "durationMs": 100}
    stored["startedAt"] = moment(milliseconds=start_ms).isoformat()
    stored |= {"parentObservationId": parent} if parent else {}
    return stored | ({"metadata": {"usage": usage(*tokens)}} if tokens else {}) | more


def trace(trace_id, session_id, observations=(), second=0, status="success", **cells):
    row = {
        "id": trace_id,
        "session_id": session_id,
        "status": status,
        "observations_json": list(observations),
    }
    prompt = {"input_json": {"prompt": user(f"Prompt {trace_id}")}}
    return "traces", row | prompt | {"started_at": moment(seconds=second), "duration_ms": 1000} | cells


def pipeline_run(run_id, pipeline_id, second=0, status="success", **cells):
    row = {"run_id": run_id, "pipeline_id": pipeline_id, "status": status, "input_json": {"n": 1}}
    return "pipeline_runs", row | {"started_at": moment(seconds=second), "duration_ms": 100} | cells

"""Records a Playground session as Studio 1.0 does: messages, runs, transcripts, logs and traces."""

from datetime import datetime, timedelta

from sample_data.conversation import Conversation, Row, stable_id
from sample_data.messages import Json, Part, assistant, compact, parts_of, present, tool, usage, user
from sample_data.shop.script import GPT, Meter, Use, pause_before
from sample_data.studio_writing import TableRow
from sample_data.writing import iso

AGENT_ID, AGENT_NAME = "buyer", "Buyer"
INSTRUCTIONS = "You buy green coffee and supplies for Quillfern. Ask before you spend money."
CANCELLED = {"name": "AgentRunCancelledError", "message": "The run was cancelled."}


def milliseconds(start: datetime, end: datetime) -> int:
    return (end - start) // timedelta(milliseconds=1)


class Playground:
    """Call `ask`, then `model` and `use` as the run goes, and end with `finish`, `suspend` or `fail`."""

    def __init__(self, title: str, at: datetime, user_id: str | None, model: str = GPT) -> None:
        self.id, self.rows = stable_id("session", title), list[TableRow]()
        self._messages: list[Row] = []
        self._history: list[Json] = []
        self._session = Conversation(
            self.id, self._messages, user_id=user_id, at=at, agent_id=AGENT_ID, title=title
        )
        self._now, self._meter, self._sequence = at, Meter(model), 0
        self._run_id: str | None = None
        self._usage: Json = {}
        self._log("session", "session.created", "Session created", agentId=AGENT_ID)

    @property
    def conversation(self) -> Conversation:
        self._session.updated_at = self._now
        return self._session

    def ask(self, prompt: str) -> None:
        self._begin(prompt, user(prompt))

    def model(self, *parts: Part) -> None:
        start, request = self._now, {"chatHistory": list(self._history), "instructions": INSTRUCTIONS}
        self._turn += 1
        self._now += pause_before(assistant(*parts))
        generation = self._remember(assistant(*parts))["metadata"]["anvia"]["generation"]
        spent = generation["usage"]
        self._usage = {name: count + spent[name] for name, count in self._usage.items()}
        for part in parts_of(parts):
            if part["type"] == "text":
                self._entries.append({"kind": "message", "role": "assistant", "text": part["text"]})
            elif part["type"] == "reasoning":
                self._entries.append({"kind": "reasoning", "text": part["text"]})
        metadata = {key: generation[key] for key in ("provider", "modelId", "usage")}
        output = {"choice": parts_of(parts), "usage": spent}
        name = f"model.turn.{self._turn}"
        self._observe("generation", name, start, input=request, output=output, metadata=metadata)
        self._log("model", "model.turn.completed", f"Model turn {self._turn} completed", "debug", usage=spent)

    def use(self, use: Use, seconds: float = 0.4) -> None:
        start = self._now
        self._log("tool", "tool.called", f"Tool {use.name} called", toolName=use.name, callId=use.id)
        self._now += timedelta(seconds=seconds)
        self._remember(tool(use.result))
        self._entries.append(_entry(use) | {"result": _text(use.output)})
        self._observe("tool", use.name, start, input=use.arguments, output=use.output)
        self._log("tool", "tool.completed", f"Tool {use.name} completed", toolName=use.name, callId=use.id)

    def delegate(self, use: Use, name: str, inner: Use) -> None:
        """`use` runs the sub-agent `name`, which calls `inner` and then answers."""
        start = self._now
        self.use(use, seconds=4.3)
        child = {"agentId": name.lower(), "agentName": name}
        self._entries[-1]["childEvents"] = [
            _entry(inner) | child | {"result": _text(inner.output)},
            {"kind": "message", "text": use.output} | child,
        ]
        called, returned = start + timedelta(seconds=1.4), start + timedelta(seconds=2.2)
        metadata = {"childAgentId": name.lower(), "childAgentName": name, "parentToolName": use.name}
        parent = self._observations[-1]["id"]
        run = self._observe("agent", f"{name}.run", start, parentObservationId=parent, metadata=metadata)
        under: Json = {"parentObservationId": run, "metadata": metadata}
        first = {"choice": [inner.call], "usage": usage(640, 38)}
        second = {"choice": parts_of(_text(use.output)), "usage": usage(731, 52)}
        self._observe("generation", f"{name}.model.turn.1", start, called, output=first, **under)
        exchange: Json = {"input": inner.arguments, "output": inner.output}
        self._observe("tool", f"{name}.{inner.name}", called, returned, **exchange, **under)
        self._observe("generation", f"{name}.model.turn.2", returned, output=second, **under)
        self._log("run", "child_agent.completed", f"Child agent {name} completed", "debug", **child)

    def suspend(self, use: Use, response: Json, **request: object) -> None:
        """Wait for the approval or answer in `response`, then go on in a new run."""
        kind = response["type"].split("-")[1]
        pending = {"id": response["interactionId"], "status": "pending", "requestedAt": iso(self._now)}
        self._entries.append(_entry(use) | {kind: pending | request})
        self._observe("tool", use.name, self._now, status="suspended", input=use.arguments)
        about = {"interactionId": pending["id"], "interactionType": f"tool-{kind}", "toolName": use.name}
        about |= {"sourceRunId": self._run_id}
        self._log("run", "run.suspended", f"Run suspended for tool-{kind}", **about)
        self._end("suspended")
        self._begin(self._prompt, tool(response))
        outcome = present(approved=response.get("approved"))
        self._log("run", "interaction.responded", "Interaction response received", **about, **outcome)
        self.use(use)

    def finish(self, *parts: Part) -> None:
        self.model(*parts)
        self._entries[-1]["traceId"] = self._trace_id
        self._log("run", "run.completed", "Run completed", usage=self._usage)
        self._end("success", output=self._entries[-1]["text"])

    def fail(self, error: Json, said: str = "") -> None:
        """With `CANCELLED`, `said` is what had been streamed by then."""
        start = self._now
        self._now += timedelta(seconds=2.6)
        self._turn += 1
        self._observe("generation", f"model.turn.{self._turn}", start, status="error", error=error)
        del self._messages[self._kept :], self._history[self._kept :]
        entry = {"kind": "message", "role": "assistant", "text": said}
        if error is CANCELLED:
            self._entries.append(entry)
            self._log("run", "run.cancelled", "Run cancelled")
        else:
            self._entries.append(entry | {"text": compact(error), "tone": "error"})
            self._log("run", "run.failed", "Run failed", "error", error=error)
        self._end("cancelled" if error is CANCELLED else "error", error=error)

    def _begin(self, prompt: str, message: Json) -> None:
        self._now += pause_before(user(prompt))
        self._run_id = stable_id(self.id, self._sequence)
        self._trace_id = stable_id(self._run_id).replace("-", "")
        self._prompt, self._start, self._turn, self._usage = prompt, self._now, 0, usage(0, 0)
        self._input = {"instructions": INSTRUCTIONS, "prompt": message, "history": list(self._history)}
        self._entries: list[Json] = [{"kind": "message", "role": "user", "text": prompt}]
        self._observations: list[Json] = []
        self._log("api", "run.received", "Run request received", agentId=AGENT_ID, stream=True)
        self._log(
            "memory", "memory.loaded", "Session memory loaded", "debug", messageCount=len(self._history)
        )
        self._log("run", "run.started", "Run started", agentId=AGENT_ID)
        self._remember(message)
        self._kept = len(self._messages)  # a failed run leaves only its prompt

    def _end(self, status: str, output: str | None = None, error: Json | None = None) -> None:
        duration = milliseconds(self._start, self._now)
        if self._entries[-1].get("role") != "assistant":
            self._entries.append({"kind": "message", "role": "assistant", "text": ""})
        self._entries[-1]["durationMs"] = duration
        run = {
            "run_id": self._run_id,
            "session_id": self.id,
            "status": status,
            "title": self._prompt,
            "transcript_json": [{"entryId": n} | entry for n, entry in enumerate(self._entries)],
            "error_json": error if status == "error" else None,
            "created_at": self._start,
            "updated_at": self._now,
        }
        trace = {
            "id": self._trace_id,
            "session_id": self.id,
            "status": "error" if error else status,
            "trace_json": {"observer": "studio", "traceId": self._trace_id},
            "input_json": self._input,
            "output": output,
            "error_json": error,
            "usage_json": self._usage,
            "metadata_json": {
                "runId": self._run_id,
                "agentName": AGENT_NAME,
                "metadata": {"agentId": AGENT_ID},
            },
            "observations_json": self._observations,
            "started_at": self._start,
            "ended_at": self._now,
            "duration_ms": duration,
        }
        self.rows += [("session_runs", run), ("traces", trace)]

    def _remember(self, message: Json) -> Json:
        stored = self._meter(message)
        self._history.append(message)
        self._messages.append(Row(stored, at=self._now))
        return stored

    def _observe(
        self, kind: str, name: str, start: datetime, end: datetime | None = None, **more: object
    ) -> str:
        key, end = stable_id(self._run_id, len(self._observations)), end or self._now
        head = {"id": key, "kind": kind, "name": name, "status": "success", "turn": max(1, self._turn)}
        times = {"startedAt": iso(start), "endedAt": iso(end), "durationMs": milliseconds(start, end)}
        self._observations.append(head | times | more)
        return key

    def _log(
        self, category: str, event: str, message: str, level: object = "info", **metadata: object
    ) -> None:
        place = {"session_id": self.id, "run_id": self._run_id, "sequence": self._sequence}
        words = {"level": level, "category": category, "event": event, "message": message}
        row = {"id": stable_id(place), "timestamp": self._now, "metadata_json": metadata or None}
        self.rows.append(("session_logs", row | place | words))
        self._sequence += 1


def _entry(use: Use) -> Json:
    return {"kind": "tool", "toolName": use.name, "callId": use.id, "args": compact(use.arguments)}


def _text(output: object) -> str:
    return output if isinstance(output, str) else compact(output)

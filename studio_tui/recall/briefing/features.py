"""An agent's `features`: which kinds of memory its briefing has, and in what order."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stores import StoreError
from studio_tui.core.project.agents import Agent
from studio_tui.core.text.paths import expanded
from studio_tui.recall.knowledge import read_text

DEFAULT_WINDOW = 16
_BLOCKS = {"SHORT_TERM_MEMORY": "shortTerm", "LONG_TERM_MEMORY": "longTerm"}
_EXAMPLE = 'Each is like {"type": "SHORT_TERM_MEMORY", "config": {"max_messages": 16}, "priority": 0}.'


@dataclass(frozen=True)
class Features:
    window: int = DEFAULT_WINDOW
    """Messages in short-term memory: 0 when that is off."""
    order: Sequence[str] = tuple(_BLOCKS.values())
    """The blocks that are on, lowest priority first."""


def features_of(agent: Agent | None, base: Path) -> Features:
    if agent is None or agent.features is None:
        return Features()
    given: object = agent.features
    subject = f"features of agent {agent.id}"
    try:
        if isinstance(given, str | Path):
            path = base / expanded(given)
            subject = str(path)
            given = _load(read_text(path))
        return _parse(given)
    except (json.JSONDecodeError, RecursionError) as error:
        hint = "Use straight double quotes, and no comments or trailing commas."
        raise StoreError(subject, f"not valid JSON: {error}", hint) from None
    except ValueError as error:
        raise StoreError(subject, str(error), _EXAMPLE) from None


def _load(text: str) -> object:
    if not text.strip():
        raise ValueError("the file is empty")
    if text.lstrip().startswith(("```", "~~~")):
        raise ValueError("the JSON is inside a Markdown code fence, whose lines must be removed")
    return json.loads(text)


def _parse(given: object) -> Features:
    if isinstance(given, Mapping):  # one feature, or an agent's definition that holds the list
        given = given.get("features", [given])
    if not isinstance(given, list | tuple) or not all(isinstance(one, Mapping) for one in given):
        raise ValueError("expected a list of objects")
    window, priorities = 0, dict[str, int]()
    for feature in given:
        kind = feature.get("type")
        block = _BLOCKS.get(kind.strip().upper()) if isinstance(kind, str) else None
        if block is None:
            raise ValueError(f"the type {kind!r} is neither {' nor '.join(_BLOCKS)}")
        if block in priorities:
            raise ValueError(f"{kind} is listed twice")
        _refuse_unknown_keys(feature, "type", "config", "priority")
        priorities[block] = _whole(feature, "priority", 0)
        if block == "shortTerm":
            config = feature.get("config") or {}
            _refuse_unknown_keys(config, "max_messages")
            if (window := _whole(config, "max_messages", DEFAULT_WINDOW)) < 1:
                raise ValueError(f"max_messages is {window}, and must be at least 1")
    return Features(window, sorted(priorities, key=priorities.__getitem__))


def _refuse_unknown_keys(owner: object, *known: str) -> None:
    if not isinstance(owner, Mapping):
        raise ValueError("config must be an object")
    if unknown := [key for key in owner if key not in known]:
        raise ValueError(f"unknown key {unknown[0]!r}")


def _whole(owner: Mapping[str, object], key: str, default: int) -> int:
    match owner.get(key, default):
        case None:
            raise ValueError(f"{key} is null, not a whole number (leave it out for {default})")
        case int() | float() as number if not isinstance(number, bool) and number % 1 == 0:
            return int(number)
        case other:
            raise ValueError(f"{key} is {other!r}, not a whole number")

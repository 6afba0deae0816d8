"""Finds a rewind or a summary in the pickled actions of ADK's first layout, without unpickling them.

`pickletools.genops` only lists a pickle's instructions. Nothing is run, built or imported.
"""

import pickletools
from itertools import pairwise
from typing import Any

from stores.models.base import Json

_REMEMBERS = ("MEMOIZE", "BINPUT", "LONG_BINPUT")
_RECALLS = ("BINGET", "LONG_BINGET")


def actions_in(pickled: bytes) -> Json:
    """As much of the actions as the later layouts' JSON would say about rewinding and summarising."""
    try:
        values = _plain_values(pickled)
    except (ValueError, DeprecationWarning) as error:
        return {"pickled": f"{len(pickled):,} bytes that cannot be read ({error})"}
    # A field's name comes right before its value. Later, it comes again in a set of names.
    after = {name: value for name, value in reversed([*pairwise(values)]) if type(name) is str}
    actions: Json = {"pickled": f"{len(pickled):,} bytes, which are never unpickled"}
    if type(after.get("rewind_before_invocation_id")) is str:
        actions["rewind_before_invocation_id"] = after["rewind_before_invocation_id"]
    if "compacted_content" in after:
        summary = pairwise(values[values.index("compacted_content") :])
        text = next((value for name, value in summary if name == "text" and type(value) is str), "")
        times = {name: after.get(name) for name in ("start_timestamp", "end_timestamp")}
        actions["compaction"] = times | {"compacted_content": {"parts": [{"text": text}]}}
    return actions


def _plain_values(pickled: bytes) -> list[Any]:
    """A text or a number for each instruction that gives one, and None for any other."""
    values: list[Any] = [None]
    remembered: dict[Any, Any] = {}
    for instruction, argument, _ in pickletools.genops(pickled):
        if instruction.name in _REMEMBERS:
            remembered[len(remembered) if argument is None else argument] = values[-1]
        elif instruction.name in _RECALLS:
            values.append(remembered.get(argument))
        elif instruction.name != "FRAME":
            values.append(argument if type(argument) in (str, int, float) else None)
    return values

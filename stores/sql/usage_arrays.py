"""Reads the JSON arrays that a usage scan gets from the database. It runs for every response in a store."""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, Any

from msgspec import UNSET, Meta, MsgspecError, Struct, UnsetType, json

from stores import jsontext
from stores.models.generation import COUNTERS, ByModel, adds_up, by_model, decode_generation

_Count = Annotated[int, Meta(ge=0, lt=2**62)]


class _Usage(Struct, gc=False):
    inputTokens: _Count
    outputTokens: _Count
    totalTokens: _Count
    cachedInputTokens: _Count
    cacheCreationInputTokens: _Count
    details: Any = UNSET


class _Plain(Struct, gc=False):
    """A generation as Anvia writes it. Checked as it is parsed, it takes half the time of a dict."""

    provider: str
    usage: _Usage
    model: str | UnsetType = UNSET
    modelId: str | UnsetType = UNSET


_decode_plain = json.Decoder(list[_Plain | None]).decode
_counters = attrgetter(*COUNTERS)


def counters_in(array: str) -> ByModel:
    """Of an array of generations. If any is unusual, `decode_generation` judges them all."""
    try:
        generations = _decode_plain(array)
    except (MsgspecError, RecursionError):
        return by_model(map(decode_generation, items_in(array)))
    found: ByModel = defaultdict(list)
    for one in generations:
        if one is not None:
            model, usage = one.model if one.modelId is UNSET else one.modelId, one.usage
            if model is not UNSET and (usage.details is UNSET or adds_up(usage.details)):
                found[model].append(_counters(usage))
                continue
        found[None].append(())
    return found


def items_in(array: str) -> list[Any]:
    """The database has vouched that it is JSON, but one item may be past our limits."""
    try:
        parsed: list[Any] = jsontext.loads(array)
    except ValueError:
        parsed = [jsontext.loads_or_text(item) for item in _split(array)]
    return parsed


def _split(array: str) -> Iterator[str]:
    depth, start = 0, 1
    for token in re.finditer(r'"(?:[^"\\]|\\.)*"|[][{},]', array):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            yield array[start : token.start()]
            start = token.end()

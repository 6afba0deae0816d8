"""Reads anvia-studio.toml. It holds only data: nothing in it is ever run."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from stores import StoreError
from studio_tui.core.project.agents import DEFAULT_TENANT_KEY, Agent, Setup
from studio_tui.core.project.prices import Rates
from studio_tui.core.text.paths import expanded

_Name = Annotated[str, Field(min_length=1)]
_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_EXPECTED = {
    "float_type": "a number without quotes, such as 1.25",
    "string_type": "text in quotes",
    "string_too_short": "text that is not empty",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class _Agent(_Table):
    id: _Name
    name: str | None = None
    memory: _Name | None = None
    source: _Name | None = None
    knowledge: list[_Name] = []
    instructions: list[str] = []
    features: list[dict[str, Any]] | _Name | None = None


class _Studio(_Table):
    db: _Name | None = None


class _Recall(_Table):
    tenant_key: _Name = DEFAULT_TENANT_KEY


class _Price(_Table):
    """US dollars for a million tokens."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None

    def rates(self) -> Rates:
        cache = (self.input if rate is None else rate for rate in (self.cache_read, self.cache_write))
        input, output, cache_read, cache_write = (rate / 1e6 for rate in (self.input, self.output, *cache))
        return Rates(input, output, cache_read, cache_write)


class _File(_Table):
    capabilities: list[_Name] = []
    studio: _Studio = Field(default_factory=_Studio)
    agents: list[_Agent] = []
    recall: _Recall = Field(default_factory=_Recall)
    prices: dict[str, _Price] = {}


_TABLES: dict[str | int, type[_Table]] = {
    "agents": _Agent,
    "studio": _Studio,
    "recall": _Recall,
    "prices": _Price,
}


def read_config(path: Path) -> Setup:
    parsed = _parse(path)
    ids = [agent.id for agent in parsed.agents]
    if repeated := next((one for one in ids if ids.count(one) > 1), None):
        raise StoreError(str(path), f"two agents have the id {repeated!r}", "Give each its own.")
    return Setup(
        agents=[Agent(**dict(agent)) for agent in parsed.agents],
        studio_db=parsed.studio.db,
        capabilities=parsed.capabilities,
        tenant_key=parsed.recall.tenant_key,
        prices={model.lower(): price.rates() for model, price in parsed.prices.items()},
        base=expanded(path).parent,
    )


def _parse(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(expanded(path).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise StoreError(str(path), str(error.strerror).lower(), "Check the path.") from None
    except UnicodeDecodeError:
        raise StoreError(str(path), "not UTF-8 text", "Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Use straight quotes, and single ones around a path with backslashes."
        raise StoreError(str(path), f"not valid TOML: {error}", hint) from None
    except ValidationError as error:
        raise StoreError(str(path), *_explain(error.errors()[-1])) from None


def _explain(error: ErrorDetails) -> tuple[str, str]:
    """Never repeats a value, which could be a URL with a password."""
    where = error["loc"]
    if "features" in where:
        where, expected = where[:3], "a list of tables, or the path of a JSON file"
    else:
        expected = (
            "tables written as [[agents]]" if where == ("agents",) else _EXPECTED.get(error["type"], "")
        )
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).lstrip(".")
    if where[0] == "prices" and error["type"] == "extra_forbidden" and isinstance(error["input"], dict):
        return f"unknown key {key}", 'Put a name that has a dot in quotes: [prices."gpt-4.1"].'
    if where[0] == "prices" and error["type"] == "missing":
        return f"{key} is missing", "Add it, as dollars for a million tokens."
    if error["type"] == "missing":
        return f"{key} is missing", "Add it, as text in quotes."
    if error["type"] == "extra_forbidden":
        known = list((_TABLES[where[0]] if len(where) > 1 else _File).model_fields)
        close = get_close_matches(str(where[-1]).lower(), known, n=1)
        return f"unknown key {key}", f"Did you mean {close[0]}?" if close else f"Expected {', '.join(known)}."
    return f"{key} is wrong", f"Expected {expected}." if expected else f"{error['msg']}."

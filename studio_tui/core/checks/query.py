"""Which conversations to check, and which findings to report."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stores.errors import Remedy, StoreError
from studio_tui.core.checks.findings import Finding
from studio_tui.core.checks.rules.registry import RULES
from studio_tui.core.checks.scopes import SPLIT_SCOPE

RULE_NAMES = sorted({SPLIT_SCOPE, *(rule.name for rule in RULES)})

_HOW_TO_MAKE = "A baseline is what an earlier check printed as JSON."


class Baseline:
    """The findings of an earlier check. A warning that has become an error is new."""

    def __init__(self, path: Path) -> None:
        self._severities: dict[object, str] = {}
        for number, finding in enumerate(_read_findings(path), 1):
            match finding:
                case {"id": str(id), "severity": "error" | "warning" as severity}:
                    self._note(id, severity)
                case {
                    "rule": str(rule),
                    "ref": str(ref),
                    "severity": "error" | "warning" as severity,
                }:  # from before ids
                    self._note((rule, ref, str(finding.get("position"))), severity)
                case _:
                    raise StoreError(
                        str(path), f"finding {number} lacks an id or a known severity", _HOW_TO_MAKE
                    )

    def knows(self, finding: Finding) -> bool:
        keys = finding.id, (finding.rule, finding.ref, str(finding.position))
        return any(self._severities.get(key) in ("error", finding.severity) for key in keys)

    def _note(self, key: object, severity: str) -> None:
        if self._severities.get(key) != "error":
            self._severities[key] = severity


@dataclass(frozen=True, kw_only=True)
class CheckQuery:
    ref: str | None = None
    """A ref, a session id or the start of a ref. None is every conversation."""
    source_ref: str | None = None
    provider: str | None = None
    since: datetime | None = None
    """Only conversations that were updated from then on."""
    user: str | None = None
    rules: Collection[str] = ()
    """Only these are reported. Every rule runs all the same, as some build on others."""
    ignored: Collection[str] = ()
    baseline: Baseline | None = None

    def __post_init__(self) -> None:
        for name in (*self.rules, *self.ignored):
            if name not in RULE_NAMES:
                close = get_close_matches(name, RULE_NAMES, n=1)
                hint = f"Did you mean {close[0]}?" if close else f"The rules are {', '.join(RULE_NAMES)}."
                raise StoreError(repr(name), "no such rule", hint)

    def wants(self, finding: Finding) -> bool:
        return finding.rule not in self.ignored and (not self.rules or finding.rule in self.rules)


def rule_names(typed: list[str] | None) -> list[str]:
    """Each item may also list several, with commas."""
    return [name.strip().lower() for item in typed or () for name in item.split(",")]


def _read_findings(path: Path) -> list[Any]:
    try:
        stored = path.expanduser().read_bytes()
    except OSError as error:
        raise StoreError(str(path), error.strerror or str(error), Remedy.CHECK_PATH) from None
    if not stored.strip():
        hint = "A shell empties a file before it runs the command whose output goes there."
        raise StoreError(str(path), "the baseline is empty", f"{_HOW_TO_MAKE} {hint}")
    try:
        body = json.loads(stored)
    except (ValueError, RecursionError) as error:
        raise StoreError(str(path), f"the baseline is not JSON ({error})", _HOW_TO_MAKE) from None
    match body:
        case {"findings": list(findings)}:
            return findings
    raise StoreError(str(path), "the baseline has no list of findings", _HOW_TO_MAKE)

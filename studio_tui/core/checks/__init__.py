"""History checks: the stored rows that make a provider refuse a conversation, or an agent forget."""

from studio_tui.core.checks.engine import RULES, Provider, check_conversations
from studio_tui.core.checks.rule import Finding, Severity, worst
from studio_tui.core.checks.scopes import sibling_scopes
from studio_tui.core.checks.store import StoreCheck

__all__ = [
    "RULES",
    "Finding",
    "Provider",
    "Severity",
    "StoreCheck",
    "check_conversations",
    "sibling_scopes",
    "worst",
]

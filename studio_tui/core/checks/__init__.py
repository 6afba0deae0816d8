"""History checks: the stored rows that make a provider refuse a conversation, or an agent forget."""

from studio_tui.core.checks.engine import check_conversations
from studio_tui.core.checks.findings import Fault, Finding, Place, Severity, worst
from studio_tui.core.checks.history import Criteria, check_history
from studio_tui.core.checks.providers import Provider
from studio_tui.core.checks.query import RULE_NAMES, Baseline, CheckQuery, rule_names
from studio_tui.core.checks.releases import StoreWriters, store_writers
from studio_tui.core.checks.store import StoreCheck

__all__ = [
    "RULE_NAMES",
    "Baseline",
    "CheckQuery",
    "Criteria",
    "Fault",
    "Finding",
    "Place",
    "Provider",
    "Severity",
    "StoreCheck",
    "StoreWriters",
    "check_conversations",
    "check_history",
    "rule_names",
    "store_writers",
    "worst",
]

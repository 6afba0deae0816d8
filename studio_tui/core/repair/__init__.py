"""Repairs: the least change that ends a conversation's errors, as a script to review. Nothing is written."""

from studio_tui.core.repair.draft import Edit
from studio_tui.core.repair.plan import Repair, RepairPlan, Unrepairable
from studio_tui.core.repair.repairing import plan_repairs

__all__ = ["Edit", "Repair", "RepairPlan", "Unrepairable", "plan_repairs"]

"""Reads ini and NED files, checks them, and turns a run into a plan for the embedded engine."""

from .entries import Entry, Origin
from .keys import check_keys, idle_variables
from .plan import explain, make_plan
from .study import Run, Study, list_configs, load_study
from .validation import validate

__all__ = [
    "Entry",
    "Origin",
    "Run",
    "Study",
    "check_keys",
    "explain",
    "idle_variables",
    "list_configs",
    "load_study",
    "make_plan",
    "validate",
]

"""Reads ini and NED files, checks them, and turns a run into a plan for the embedded engine."""

from .draws import draw_warnings
from .entries import Entry, Origin
from .keys import check_keys
from .plan import explain, make_plan
from .shadows import shadow_warnings
from .study import Run, Study, list_configs, load_study
from .validation import validate

__all__ = [
    "Entry",
    "Origin",
    "Run",
    "Study",
    "check_keys",
    "draw_warnings",
    "explain",
    "list_configs",
    "load_study",
    "make_plan",
    "shadow_warnings",
    "validate",
]

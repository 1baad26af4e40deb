"""The planner: the fewest SAs, and a key interval, that meet a user's targets. See docs/plan.md.

A scenario says what to simulate, and trials run it. Limits bound the interval, and the search does the rest.
"""

from rekeysim._plan.api import plan
from rekeysim._plan.errors import NoPlanError

__all__ = ["NoPlanError", "plan"]

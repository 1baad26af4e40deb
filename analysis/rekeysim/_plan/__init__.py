"""The planner: the fewest SAs, and a key interval, that meet a user's targets. See docs/guides/plan.md.

`scenario` says what to simulate, `evidence` measures a point, `interval` chooses the key interval,
and `search` the number of SAs.
"""

from rekeysim._plan.api import plan
from rekeysim._plan.errors import NoPlanError

__all__ = ["NoPlanError", "plan"]

"""The answer that there is no plan."""

import textwrap

from rekeysim._errors import RekeysimError


class NoPlanError(RekeysimError):
    """No setting meets the targets. `limit` names what binds, and `reachable` has values that work."""

    def __init__(self, limit: str, explanation: str, reachable: dict[str, float]) -> None:
        super().__init__(limit, explanation, reachable)
        self.limit = limit
        self.reachable = reachable

    def __str__(self) -> str:
        explanation = textwrap.fill(self.args[1], 106, break_on_hyphens=False)
        return f"no plan meets the targets. Limit: {self.limit}.\n{explanation}"

"""The answer that there is no plan, and the advice that goes with it."""

import textwrap

from rekeysim._errors import RekeysimError
from rekeysim._plan.targets import METRICS
from rekeysim._quantities import exact

#: Options to change together, by the name of a metric or of an argument.
Advice = dict[str, float]
_UNITS = {"link_rate": "bps", "traffic": "bps", "key_rate": "bps", "distance": "km", "max_sas": ""}
_UNITS |= {"max_interval": "s", "duration": "s", "warmup_period": "s"}


class NoPlanError(RekeysimError):
    """Raised by `plan` when no setting meets the targets.

    `limit` names what stands in the way, such as `"key rate"`. The dict `reachable` holds the values that the
    message advises in place of yours.
    """

    def __init__(self, limit: str, explanation: str, reachable: dict[str, float]) -> None:
        super().__init__(limit, explanation, reachable)
        self.limit = limit
        self.reachable = reachable

    def __str__(self) -> str:
        return f"no plan meets the targets. Limit: {self.limit}.\n{self.args[1]}"


def no_plan(limit: str, cause: str, *choices: Advice, **facts: float) -> NoPlanError:
    reachable = facts | {name: value for advice in choices for name, value in advice.items()}
    return NoPlanError(limit, advise(cause, *choices), reachable)


def advise(cause: str, *choices: Advice) -> str:
    """The cause, and a line of options for each way out."""

    def option(name: str, value: float) -> str:
        flag, unit = METRICS.get(name) or (name.replace("_", "-"), _UNITS[name])
        return f"--{flag}={exact(value, unit)}"

    lines = ["  " + " ".join(option(*each) for each in advice.items()) for advice in choices if advice]
    heading = [f"Plan again with {'one of these lines' if len(lines) > 1 else 'this'}:"] if lines else []
    return "\n".join([*wrapped(cause), *heading, *lines])


def wrapped(paragraph: str) -> list[str]:
    return textwrap.wrap(paragraph, 106, break_on_hyphens=False)

"""Finds the result files of INET runs that did not reach their end."""

from collections.abc import Sequence

from rekeysim._errors import RekeysimError
from rekeysim._results.sca import Run

_CLOCK_LIMITS = ("cpu-time-limit", "real-time-limit")


def refuse_unfinished(runs: Sequence[Run]) -> None:
    """Under plain opp_runall a failed run leaves its file. The provenance is the last that a run records."""
    ours = {run.attributes.get("network", "") for run in runs if run.provenance}
    for run in runs:
        network = run.attributes.get("network", "")
        is_ours = network in ours or network.startswith("rekeysim.")
        if is_ours and not run.provenance and (network in ours or _asks_for_metrics(run)):
            raise RekeysimError(
                f"{run.path}: this run failed or ended early, so it has no metrics. "
                "Repeat it, or remove the file."
            )


def _asks_for_metrics(run: Run) -> bool:
    """Whether no line turns scalars off, or the first of them turns ours on, as in the shipped studies."""
    key = next((key for key in run.settings if key.endswith(".scalar-recording")), None)
    return key is None or (key.endswith(".metrics.*.scalar-recording") and run.settings[key] == "true")


def perhaps_cut_off(runs: Sequence[Run]) -> list[str]:
    """Release 0.1.0 kept a run that a limit had cut off, and its file does not say when it ended."""
    old = [run for run in runs if run.provenance.get("rekeysimVersion") == "0.1.0"]
    return [
        f"rekeysim 0.1.0 made {count} of these runs under a {option}, and kept any that it cut off as if "
        "complete. Run them again to be sure"
        for option in _CLOCK_LIMITS
        if (count := sum(bool(run.settings.get(option)) for run in old))
    ]

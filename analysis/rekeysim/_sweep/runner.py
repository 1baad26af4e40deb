"""A sweep from start to end: check, run, keep."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import closing

from rekeysim._config import shadow_warnings
from rekeysim._errors import RekeysimError
from rekeysim._host import usable_cores
from rekeysim._sweep.campaign import Campaign, run_key
from rekeysim._sweep.driver import Driver, Outcome
from rekeysim._sweep.embedded import embedded_driver
from rekeysim._sweep.inet import inet_driver
from rekeysim._sweep.progress import notify, progress
from rekeysim._sweep.store import Store

_SHOWN_FAILURES = 3


def run_campaign(campaign: Campaign, jobs: int | None, *, show_progress: bool) -> None:
    """Run every run. A failed run does not stop the others, and is raised at the end."""
    if jobs is not None and jobs < 1:
        raise RekeysimError(f"The number of jobs is {jobs}. It must be at least 1.")
    say: Callable[[str], None] = notify if show_progress else lambda _: None
    driver = _driver(campaign, jobs or usable_cores())
    store = Store(campaign.directory)
    keys = _keys(campaign, driver.model(), store)
    driver.check(campaign.points())
    for warning in shadow_warnings(campaign.runs[0]):
        notify(f"Warning: {warning}")

    title, total = campaign.study.config, len(campaign.runs)
    failures: list[Outcome] = []
    with store.open(keys) as staging:
        say(f"{title}: {total} run{'s' * (total != 1)} on the {campaign.engine} engine")
        outcomes = driver.execute(campaign.runs, staging)
        with progress(title, total, shown=show_progress) as advance, closing(outcomes):
            for outcome in outcomes:
                if outcome.error is None:
                    store.commit(outcome)
                else:
                    failures.append(outcome)
                    if len(failures) == 1 and total > 1:
                        say(f"{_describe(outcome)}\nThe other runs go on.")
                advance()
    if failures:
        raise RekeysimError(_report(campaign, failures))


def _driver(campaign: Campaign, jobs: int) -> Driver:
    if campaign.engine == "inet":
        return inet_driver(campaign.study, jobs, campaign.directory, notify)
    return embedded_driver(jobs, campaign.directory, notify)


def _keys(campaign: Campaign, model: str, store: Store) -> dict[str, str]:
    """The keys of the chosen runs, and of the study's other runs whose results are in the folder."""
    keys = {run.file_stem: run_key(run, model) for run in campaign.runs}
    if others := store.stems() - keys.keys():
        keys |= {
            run.file_stem: run_key(run, model) for run in campaign.study.runs() if run.file_stem in others
        }
    return keys


def _describe(failure: Outcome) -> str:
    return f"Run {failure.run.number} ({failure.run.label}) failed: {failure.error}"


def _report(campaign: Campaign, failures: Sequence[Outcome]) -> str:
    failures = sorted(failures, key=lambda failure: failure.run.number)
    study = campaign.study
    again = ["rekeysim", "run", str(study.ini_path), "-c", study.config, "--engine", campaign.engine]
    again += ["-r", str(failures[0].run.number), "--result-dir", str(campaign.directory), *study.overrides]
    return "\n".join(
        [
            f"{len(failures)} of {len(campaign.runs)} runs failed and left no result.",
            *map(_describe, failures[:_SHOWN_FAILURES]),
            f"To repeat the first: {shlex.join(again)}",
        ]
    )

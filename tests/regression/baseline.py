"""A case's results, and the TOML file that keeps them."""

import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rekeysim import RekeysimError
from rekeysim._compare.verdict import Runs
from rekeysim._files import write_whole

VERSION = 1


@dataclass(frozen=True)
class Baseline:
    metrics: list[str]
    #: By the point's label.
    points: dict[str, Runs]
    #: OMNeT++'s fingerprint of each point's first run.
    fingerprints: dict[str, str] = field(default_factory=dict)
    #: The versions of OMNeT++ and INET that gave those.
    inet: str = ""


def shorten(value: float) -> str:
    """Counts stay exact. Six digits of the rest keep the files small, and hide a machine's rounding."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 2**53 else f"{value:.6g}"


def write(path: Path, baseline: Baseline) -> None:
    lines = [
        "# Written by `make baselines`. A list has a value for each seed; one value stands for all.",
        f"version = {VERSION}",
        f"inet = {_quote(baseline.inet)}",
    ]
    for label, runs in baseline.points.items():
        lines += [
            f"\n[points.{_quote(label)}]",
            f"fingerprint = {_quote(baseline.fingerprints.get(label, ''))}",
            f"seeds = {_quote(' '.join(runs.seeds))}",
            f"digests = {_quote(' '.join(runs.digests))}",
            f"[points.{_quote(label)}.metrics]",
        ]
        for name, column in zip(baseline.metrics, runs.values.T.tolist(), strict=True):
            texts = [shorten(value) for value in column]
            value = texts[0] if len(set(texts)) == 1 else f"[{','.join(texts)}]"
            lines.append(f"{name if name.isascii() and name.isalnum() else _quote(name)} = {value}")
    write_whole({path: "\n".join(lines) + "\n"})


def read(path: Path) -> Baseline:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if stored["version"] > VERSION:
            raise RekeysimError(
                f"{path}: this baseline has format {stored['version']}, and this checkout reads formats up "
                f"to {VERSION}. Update the checkout."
            )
        metrics = list(next(iter(stored["points"].values()))["metrics"])
        points = {}
        for label, point in stored["points"].items():
            seeds, digests = zip(
                *zip(point["seeds"].split(), point["digests"].split(), strict=True), strict=True
            )
            columns = [np.broadcast_to(point["metrics"][name], len(seeds)) for name in metrics]
            points[label] = Runs(seeds, digests, np.column_stack(columns).astype(float))
        prints = {label: p["fingerprint"] for label, p in stored["points"].items() if p["fingerprint"]}
        return Baseline(metrics, points, prints, stored["inet"])
    except (ValueError, KeyError, TypeError, AttributeError, StopIteration) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise RekeysimError(
            f"{path}: this baseline is damaged: {cause}. Restore it with git, or remove it and run "
            "`make baselines`."
        ) from error


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)

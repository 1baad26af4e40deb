"""Checks the cases of cases.py against tests/baselines, or updates those. See docs/guides/regression.md.

Exit 0: nothing moved. 1: the statistics changed. 2: the check could not run.
3: the statistics are the same, but fingerprints moved or the baselines are out of date.
"""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import baseline
import engines
import numpy as np
import pandas as pd
from baseline import Baseline
from cases import CASES, Case

from rekeysim import RekeysimError
from rekeysim._compare import text
from rekeysim._compare.verdict import Runs, judge
from rekeysim._inet.installation import Installation, dotted, find, inet_version, omnetpp_version
from rekeysim._paths import engine_program, project_root
from rekeysim._sources import engine_is_stale

UNCHANGED, CHANGED, FAILED, MOVED = range(4)
_LISTED_CHANGES = 40
_CONCLUSIONS = {
    UNCHANGED: "Unchanged.",
    MOVED: "MOVED, with no significant change in the statistics. If you meant it, run `make baselines`.",
    CHANGED: "CHANGED: the model behaves differently. If you meant it, run `make baselines` and say why.",
}


def regress(
    cases: Sequence[Case], folder: Path, program: Path, inet: Installation | None, update: bool
) -> int:
    files = {case.name: folder / f"{case.name}.toml" for case in cases}
    if len(files) < len(cases):
        raise RekeysimError("two cases have the same ini file and config. Join their filters with ||.")
    orphans = sorted(set(folder.glob("*.toml")) - set(files.values()))
    if inet is None and (skipped := [case.name for case in cases if case.inet_only]):
        print(f"Skipped, as they run on INET alone: {', '.join(skipped)}.")
        cases = [case for case in cases if not case.inet_only]
        files = {case.name: files[case.name] for case in cases}
    old = {name: baseline.read(file) for name, file in files.items() if file.exists()}
    new = _measure(cases, program, inet)
    status = _report(cases, old, new, inet is not None)
    for orphan in orphans:
        print(f"{orphan.name} belongs to no case{', and is removed' if update else ''}.")
    if not update:
        status = status or (MOVED if orphans else UNCHANGED)
        print(_CONCLUSIONS[status])
        return status

    for name, file in files.items():
        kept = old[name] if inet is None and name in old else new[name]
        baseline.write(file, replace(new[name], fingerprints=kept.fingerprints, inet=kept.inet))
    for orphan in orphans:
        orphan.unlink()
    print(f"Wrote {len(files)} baselines to {folder}.")
    if inet is None:
        print("The INET fingerprints were kept as they were. Run `make baselines` with INET to update them.")
    return 0


def _measure(cases: Sequence[Case], program: Path, inet: Installation | None) -> dict[str, Baseline]:
    results, prints, alone = {}, {}, {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case in cases:
            if inet and case.inet_only:
                alone[case.name] = pool.submit(engines.on_inet_alone, case, inet)
                continue
            results[case.name], firsts = engines.on_embedded(case, program)
            if inet and not case.embedded_only:
                prints[case.name] = pool.submit(engines.fingerprints, case, firsts, inet)
    if not inet:
        return results
    omnetpp, models = dotted(omnetpp_version(inet.omnetpp_bin)), dotted(inet_version(inet.inet_root))
    versions = f"OMNeT++ {omnetpp}, INET {models}"
    results |= {name: replace(results[name], fingerprints=each.result()) for name, each in prints.items()}
    results |= {name: future.result() for name, future in alone.items()}
    return {name: replace(result, inet=versions) for name, result in results.items()}


def _report(
    cases: Sequence[Case], old: Mapping[str, Baseline], new: Mapping[str, Baseline], with_inet: bool
) -> int:
    findings = {case.name: _gaps(old.get(case.name), new[case.name]) for case in cases}
    tested: dict[str, tuple[Baseline, Baseline]] = {}
    digests: list[bool] = []
    prints: list[bool] = []
    for case in (case for case in cases if case.name in old):
        before, after, found = old[case.name], new[case.name], findings[case.name]
        tested[case.name] = before, after
        moved, values_moved = _moved_runs(before, after)
        digests += [] if case.inet_only else moved
        if any(moved):
            found.append(f"{sum(moved)} of {len(moved)} digests moved")
        elif values_moved:
            found.append("metrics moved" if case.inet_only else "metrics moved, with the same digests")
        on_inet = [
            before.fingerprints[p] != x for p, x in after.fingerprints.items() if p in before.fingerprints
        ]
        prints += on_inet
        if any(on_inet):
            found.append(f"{sum(on_inet)} of {len(on_inet)} INET fingerprints moved")
            if before.inet != after.inet:
                found.append(f"they are from {before.inet}, and this is {after.inet}")
            if not any(moved) and not case.inet_only:
                # The embedded engine did not see this change, so only INET's own statistics can size it.
                print(f"{case.name} moved on INET alone. Running all its seeds there.", flush=True)
                tested[f"{case.name} on INET"] = before, engines.on_inet(case)

    table = _test(tested)
    changes = table[table["changed"]]
    changed = {name.removesuffix(" on INET") for name in changes["case"]}
    for name, found in findings.items():
        if found or name in changed:
            print(f"{'CHANGED' if name in changed else 'moved':8}{name}: {'; '.join(found)}")
    if changed:
        # Every case shows its first changes before any shows all.
        order = changes.groupby("case").cumcount().sort_values(kind="stable")
        print("", *text.list_changes(changes.loc[order.index[:_LISTED_CHANGES].sort_values()], {}), sep="\n")
        print(f"and {len(changes) - _LISTED_CHANGES} more\n" if len(changes) > _LISTED_CHANGES else "")
    elif any(findings.values()) and len(table):
        print("", *text.could_have_missed(table, {}), "", sep="\n")

    print(f"INET fingerprints: {f'{sum(prints)} of {len(prints)} moved' if with_inet else 'not checked'}.")
    print(f"Event digests: {sum(digests)} of {len(digests)} moved.")
    print(f"Statistics: {len(changes)} changed, in {len(changed)} of {len(cases)} cases.")
    return CHANGED if changed else MOVED if any(findings.values()) else UNCHANGED


def _gaps(old: Baseline | None, new: Baseline) -> list[str]:
    """What only one side has."""
    if old is None:
        return ["no baseline yet"]

    def parts(side: Baseline) -> dict[str, set[str]]:
        seeds = {seed for runs in side.points.values() for seed in runs.seeds}
        return {"points": set(side.points), "seeds": seeds, "metrics": set(side.metrics)}

    gaps = [
        f"{kind} {verb}: {' | '.join(sorted(names))}"
        for verb, one, other in (("added", new, old), ("removed", old, new))
        for kind in parts(one)
        if (names := parts(one)[kind] - parts(other)[kind])
    ]
    return gaps + (["no INET fingerprints yet"] if new.fingerprints.keys() - old.fingerprints.keys() else [])


def _moved_runs(old: Baseline, new: Baseline) -> tuple[list[bool], bool]:
    """Whether each run's digest moved, and whether any metric did."""
    metrics = [name for name in old.metrics if name in new.metrics]
    digests, values = [], False
    for label in old.points.keys() & new.points.keys():
        one, other = _with_metrics(old, label, metrics), _with_metrics(new, label, metrics)
        for seed in set(one.seeds) & set(other.seeds):
            i, j = one.seeds.index(seed), other.seeds.index(seed)
            digests.append(one.digests[i] != other.digests[j])
            values |= not np.array_equal(one.values[i], other.values[j], equal_nan=True)
    return digests, values


def _test(cases: Mapping[str, tuple[Baseline, Baseline]]) -> pd.DataFrame:
    """All cases are one family of tests, so that the 5% holds for the whole check."""
    metrics = list(dict.fromkeys(m for old, new in cases.values() for m in old.metrics if m in new.metrics))
    points, case_of = {}, {}
    for name, (old, new) in cases.items():
        shared = set(old.metrics) & set(new.metrics)
        wanted = [metric if metric in shared else "" for metric in metrics]
        for label in (label for label in old.points if label in new.points):
            points[f"{name}: {label}"] = _with_metrics(old, label, wanted), _with_metrics(new, label, wanted)
            case_of[f"{name}: {label}"] = name
    if not points:
        return pd.DataFrame({"case": [], "changed": pd.Series(dtype=bool)})
    table = judge(points, metrics).table
    return table.assign(case=table["point"].map(case_of))


def _with_metrics(results: Baseline, label: str, metrics: Sequence[str]) -> Runs:
    runs = results.points[label]
    values = pd.DataFrame(runs.values, columns=results.metrics).reindex(columns=metrics)
    return replace(runs, values=values.to_numpy())


def _find_inet() -> Installation | None:
    try:
        return find()
    except RekeysimError as error:
        if os.environ.get("ENGINE") == "inet":
            raise
        print(f"Going on without INET. {error}")
        return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("check", "update"))
    parser.add_argument("--program", type=Path, help="another build of the embedded engine; INET is left out")
    args = parser.parse_args()
    try:
        if not args.program and engine_is_stale():
            raise RekeysimError("the C++ sources are newer than the embedded engine. Run `make`.")
        inet = None if args.program else _find_inet()
        folder = project_root() / "tests" / "baselines"
        return regress(CASES, folder, args.program or engine_program(), inet, args.task == "update")
    except (RekeysimError, OSError) as error:
        print(f"regress: error: {error}", file=sys.stderr)
        return FAILED


if __name__ == "__main__":
    sys.exit(main())

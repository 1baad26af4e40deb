"""Compares our INET modules with stock INET that carries the same packets with no IPsec."""

import argparse
import os
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config import load_study
from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find
from rekeysim._paths import project_root

INI = Path(__file__).resolve().parent / "stock" / "overhead.ini"
TARGET = 1.3
# A shared machine changes its speed, so the sides take turns and the median pair counts.
TURNS = 5


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    events: int


def measure(config: str, number: int, folder: str, *options: str) -> Cost:
    launcher = project_root() / "simulations" / "run"
    command = [str(launcher), "-u", "Cmdenv", "-n", str(INI.parent), "-f", str(INI), "-c", config]
    command += ["-r", str(number), f"--result-dir={folder}", *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=find().environment(), capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise SystemExit(f"{config} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    events = int(re.findall(r"event #(\d+)", done.stdout)[-1])
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, events)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        find()
    except RekeysimError as error:
        if os.environ.get("ENGINE") == "inet":
            raise SystemExit(str(error)) from error
        print(f"The comparison with stock INET is skipped. {error}")
        return
    print(f"CPU time of 600 s without start-up, our modules against stock INET (target: {TARGET} at most)")
    configs = ("Ours", "Stock")
    with tempfile.TemporaryDirectory() as folder:
        start_up = [
            min(measure(config, 0, folder, "--sim-time-limit=1ms").cpu_seconds for _ in range(TURNS))
            for config in configs
        ]
        for run in load_study(INI, "Ours").runs():
            turns = [[measure(config, run.number, folder) for config in configs] for _ in range(TURNS)]
            pairs = [[turn[side].cpu_seconds - start_up[side] for side in (0, 1)] for turn in turns]
            ours, stock = sorted(pairs, key=lambda pair: pair[0] / pair[1])[TURNS // 2]
            point = f"{run.itervars['transport'].strip(chr(34))} control, {run.itervars['keyInterval']:>3} ms"
            events = turns[0][0].events / turns[0][1].events
            print(
                f"  {point}: {ours:.2f} s against {stock:.2f} s, ratio {ours / stock:.2f}"
                f" with {events:.2f} times the events",
                flush=True,
            )


if __name__ == "__main__":
    main()

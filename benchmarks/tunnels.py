"""Compares the embedded engine's time per packet with 1,000 tunnels and with one.

Both networks carry the same packets and change keys as often in total. A run that ends after the
start-up gives the set-up time, which is subtracted.
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rekeysim import RekeysimError, read_scalars
from rekeysim._config import load_study, make_plan
from rekeysim._paths import engine_program, studies_dir

TUNNELS = (1, 1000)
SET_UP_SECONDS = 20
MEASURED_SECONDS = 200
ROUNDS = 5
LIMIT = 2

# In total 10,000 packets a second, and 100 key changes a second in each direction.
STUDY = """
include {gateways}

[Config Scale]
extends = Gateways
repeat = 1
warmup-period = {set_up}s
**.param-recording = false
**.datarate = 1Gbps
**.link.dropProbability = 0
**.queue.packetCapacity = 10000
**.numTunnels = {tunnels}
*.alice.rekeying[*].traffic = "udp remotePort=" + string(10000 + index)
*.bob.rekeying[*].traffic = "udp localPort=" + string(10000 + index)
**.rekeying[*].keyInterval = {tunnels} * uniform(5ms, 15ms)
**.rekeying[*].controlKeyInterval = {tunnels} * 3s
**.rekeying[*].keepaliveTimeout = {tunnels} * 10s
*.*Host[0].numApps = {tunnels}
*.aliceHost[0].app[*].typename = "UdpTrafficSource"
*.aliceHost[0].app[*].destAddress = "bobHost[0]"
*.aliceHost[0].app[*].destPort = 10000 + index
*.aliceHost[0].app[*].pattern = "poisson"
*.aliceHost[0].app[*].dataRate = 112Mbps / {tunnels}
*.bobHost[0].app[*].typename = "UdpTrafficSink"
*.bobHost[0].app[*].localPort = 10000 + index
"""


@dataclass(frozen=True)
class Case:
    folder: Path
    set_up_plan: str
    whole_plan: str


def prepare(tunnels: int, folder: Path) -> Case:
    folder.mkdir()
    ini = folder / "scale.ini"
    ini.write_text(
        STUDY.format(gateways=studies_dir() / "gateways.ini", tunnels=tunnels, set_up=SET_UP_SECONDS)
    )
    plans = []
    for seconds in (SET_UP_SECONDS + 0.001, SET_UP_SECONDS + MEASURED_SECONDS):
        (run,) = load_study(ini, "Scale", [f"--sim-time-limit={seconds}s"]).runs()
        plans.append(make_plan(run, folder / "run.sca", folder / "run.vec", result_dir=str(folder)))
    return Case(folder, *plans)


def cpu_seconds(program: Path, plan: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([program], input=plan, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout.startswith("ok"):
        raise RekeysimError(f"{program} failed: {done.stdout}{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=engine_program(), help="another build of the engine")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as name:
        cases = {tunnels: prepare(tunnels, Path(name) / str(tunnels)) for tunnels in TUNNELS}
        set_up: dict[int, list[float]] = {tunnels: [] for tunnels in TUNNELS}
        whole: dict[int, list[float]] = {tunnels: [] for tunnels in TUNNELS}
        # Taking turns lets a busy machine slow both alike.
        for _ in range(ROUNDS):
            for tunnels, case in cases.items():
                set_up[tunnels].append(cpu_seconds(program, case.set_up_plan))
                whole[tunnels].append(cpu_seconds(program, case.whole_plan))
        print(f"CPU time on the embedded engine, median of {ROUNDS} runs of {MEASURED_SECONDS} s")
        per_packet = []
        for tunnels, case in cases.items():
            scalars = read_scalars(case.folder / "run.sca").set_index("name")["value"]
            excluded = statistics.median(set_up[tunnels])
            per_packet.append((statistics.median(whole[tunnels]) - excluded) / scalars["packetsSent"])
            print(
                f"  numTunnels = {tunnels:>4}: {1e9 * per_packet[-1]:.0f} ns a packet"
                f" ({scalars['packetsSent']:,.0f} packets, {scalars['decipheredRatio']:.1%} deciphered,"
                f" {scalars['keyChanges']:,.0f} key changes); set-up and the first {SET_UP_SECONDS} s,"
                f" left out: {excluded:.2f} s"
            )
    print(f"Ratio {per_packet[1] / per_packet[0]:.2f}; the aim is at most {LIMIT}")


if __name__ == "__main__":
    main()

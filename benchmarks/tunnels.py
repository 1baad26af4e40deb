"""Compares the time per packet with 1,000 tunnels and with one, on each engine that is installed.

Both networks carry the same packets and change keys as often in total. A run that ends after the
start-up gives the set-up time, which is subtracted.
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rekeysim import RekeysimError, read_scalars
from rekeysim._config import load_study, make_plan
from rekeysim._inet.installation import find
from rekeysim._paths import engine_program, project_root, studies_dir

TUNNELS = (1, 1000)
SET_UP_SECONDS = 20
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


def cpu_seconds(
    command: Sequence[str | Path], stdin: str = "", env: Mapping[str, str] | None = None
) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0 or done.stdout.startswith("error"):
        raise RekeysimError(f"{command[0]} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def on_embedded(ini: Path, limit: str) -> float:
    (run,) = load_study(ini, "Scale", [limit]).runs()
    plan = make_plan(run, ini.with_suffix(".sca"), ini.with_suffix(".vec"), result_dir=str(ini.parent))
    return cpu_seconds([engine_program()], plan)


def on_inet(ini: Path, limit: str) -> float:
    launcher = project_root() / "simulations" / "run"
    options = ["-u", "Cmdenv", "-c", "Scale", limit, f"--output-scalar-file={ini.with_suffix('.sca')}"]
    return cpu_seconds([launcher, "-f", ini, *options], env=find().environment())


def compare(name: str, engine: Callable[[Path, str], float], seconds: int, rounds: int, folder: Path) -> None:
    inis = {tunnels: folder / f"{tunnels}.ini" for tunnels in TUNNELS}
    times: dict[int, list[float]] = {tunnels: [] for tunnels in TUNNELS}
    # Taking turns lets a busy machine slow both alike.
    for _ in range(rounds):
        for tunnels, ini in inis.items():
            gateways = studies_dir() / "gateways.ini"
            ini.write_text(STUDY.format(gateways=gateways, tunnels=tunnels, set_up=SET_UP_SECONDS))
            set_up, whole = (
                engine(ini, f"--sim-time-limit={SET_UP_SECONDS + more}s") for more in (0.001, seconds)
            )
            times[tunnels].append(whole - set_up)
    print(f"{name}: CPU time of {seconds} s after the first {SET_UP_SECONDS} s, median of {rounds}")
    per_packet = []
    for tunnels, ini in inis.items():
        scalars = read_scalars(ini.with_suffix(".sca")).set_index("name")["value"]
        per_packet.append(statistics.median(times[tunnels]) / scalars["packetsSent"])
        print(
            f"  numTunnels = {tunnels:>4}: {1e6 * per_packet[-1]:.2f} µs a packet"
            f" ({scalars['packetsSent']:,.0f} packets, {scalars['decipheredRatio']:.1%} deciphered,"
            f" {scalars['keyChanges']:,.0f} key changes)"
        )
    print(f"  ratio {per_packet[1] / per_packet[0]:.2f}; the aim is at most {LIMIT}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        compare("Embedded engine", on_embedded, 200, 5, Path(name))
        try:
            find()
        except RekeysimError as error:
            print(f"INET is skipped. {error}")
            return
        compare("INET", on_inet, 20, 1, Path(name))


if __name__ == "__main__":
    main()

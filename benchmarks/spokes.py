"""Compares the embedded engine's time for each packet and hop in a hub with 1,000 spokes and with one.

Both hubs carry the same packets and change keys as often in total. Each packet crosses three links: from a
host to its spoke, through the tunnel to the hub, and on to a server. A run that ends after the start-up
gives the set-up time, which is subtracted.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tunnels import cpu_seconds

from rekeysim import read_scalars
from rekeysim._config import load_study, make_plan
from rekeysim._paths import engine_program, project_root

SPOKES = (1, 1000)
HOPS = 3
SET_UP_SECONDS = 20
SECONDS = 200
ROUNDS = 5
LIMIT = 3

NETWORK = """
import inet.node.inet.StandardHost;
import rekeysim.inet.LossyChannel;

network HubWithServer extends Hub
{
    submodules:
        server: StandardHost;
    connections:
        hub.pppg++ <--> LossyChannel <--> server.pppg++;
}
"""

# In total 10,000 packets a second, and 100 key changes a second in each direction.
STUDY = """
[General]
network = HubWithServer
ned-path = .;{example}
warmup-period = {set_up}s
**.param-recording = false
**.vector-recording = false
*.numSpokes = {spokes}
**.datarate = 1Gbps
**.link.delay = 10ms
*.hub.rekeying[*].peer = "spoke[" + string(index) + "]"
*.hub.rekeying[*].keySourceModule = "<root>.qkd[" + string(index) + "]"
*.spoke[*].rekeying[0].keySourceModule = "<root>.qkd[" + string(parentIndex()) + "]"
**.rekeying[*].keyInterval = {spokes} * uniform(5ms, 15ms)
**.rekeying[*].controlKeyInterval = {spokes} * 3s
**.rekeying[*].keepaliveTimeout = {spokes} * 10s
*.host[*].numApps = 1
*.host[*].app[0].typename = "UdpTrafficSource"
*.host[*].app[0].destAddress = "server"
*.host[*].app[0].pattern = "poisson"
*.host[*].app[0].dataRate = 112Mbps / {spokes}
*.server.numApps = 1
*.server.app[0].typename = "UdpTrafficSink"
"""


def plan_for(ini: Path, seconds: float) -> str:
    (run,) = load_study(ini, "General", [f"--sim-time-limit={SET_UP_SECONDS + seconds}s"]).runs()
    return make_plan(run, ini.with_suffix(".sca"), ini.with_suffix(".vec"), result_dir=str(ini.parent))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        Path(name, "HubWithServer.ned").write_text(NETWORK)
        inis = {spokes: Path(name, f"{spokes}.ini") for spokes in SPOKES}
        plans, planning = {}, {}
        for spokes, ini in inis.items():
            example = project_root() / "examples" / "hub"
            ini.write_text(STUDY.format(example=example, spokes=spokes, set_up=SET_UP_SECONDS))
            start = time.process_time()
            plans[spokes] = [plan_for(ini, seconds) for seconds in (0.001, SECONDS)]
            planning[spokes] = time.process_time() - start
        times: dict[int, list[float]] = {spokes: [] for spokes in SPOKES}
        # Taking turns lets a busy machine slow both alike.
        for _ in range(ROUNDS):
            for spokes in SPOKES:
                set_up, whole = (cpu_seconds([engine_program()], plan) for plan in plans[spokes])
                times[spokes].append(whole - set_up)
        print(
            f"Embedded engine: CPU time of {SECONDS} s after the first {SET_UP_SECONDS} s, median of {ROUNDS}"
        )
        per_hop = []
        for spokes, ini in inis.items():
            scalars = read_scalars(ini.with_suffix(".sca")).set_index("name")["value"]
            per_hop.append(statistics.median(times[spokes]) / scalars["packetsSent"] / HOPS)
            print(
                f"  {spokes:>4} spokes: {1e9 * per_hop[-1]:.0f} ns a packet and hop"
                f" ({scalars['packetsSent']:,.0f} packets, {scalars['decipheredRatio']:.1%} deciphered,"
                f" {scalars['keyChanges']:,.0f} key changes; {planning[spokes]:.1f} s to make the plan)"
            )
        print(f"  ratio {per_hop[1] / per_hop[0]:.2f}; the aim is at most {LIMIT}")


if __name__ == "__main__":
    main()

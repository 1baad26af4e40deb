"""Plans from Python."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from rekeysim._config import load_study
from rekeysim._config.entries import suggestion
from rekeysim._config.ini import read_overrides
from rekeysim._config.options import run_options
from rekeysim._config.values import quote
from rekeysim._errors import RekeysimError
from rekeysim._paths import studies_dir
from rekeysim._plan.economy import measure_economy
from rekeysim._plan.evidence import Evidence
from rekeysim._plan.limits import SHORTEST_INTERVAL, Limits
from rekeysim._plan.quantities import Quantity, exact, read, read_whole
from rekeysim._plan.result import Plan, make_plan
from rekeysim._plan.scenario import Scenario, load_scenario
from rekeysim._plan.search import MAX_SAS, Search
from rekeysim._plan.targets import (
    BITS_PER_KEY_BIT,
    DATA_PER_KEY,
    DECIPHERED,
    GOODPUT,
    LOSSES,
    OUT_OF_SYNC,
    REKEYING_LOSS,
    UNITS,
    Target,
    Wishes,
)
from rekeysim._plan.trials import Timing, Trials
from rekeysim._sweep.progress import notify

_DEVICES = {
    "ait": {"*.qkd.typename": '"MeasuredKeySource"', "**.qkd.device": '"ait"'},
    "ipseq": {"*.qkd.typename": '"MeasuredKeySource"', "**.qkd.device": '"ipseq"'},
    "bb84": {"*.qkd.typename": '"Bb84KeySource"'},
}
_TCPS = {"inet": '"MinRtoTcp"', "linux": '"LinuxTcp"'}
_TIMES = ("sim-time-limit", "warmup-period")
_WARMUP_SECONDS = 10
_MAX_SEED = 499


def plan(
    ini: str | Path | None = None,
    config: str = "General",
    *,
    link_rate: Quantity | None = None,
    delay: Quantity | None = None,
    jitter: Quantity | None = None,
    drop: Quantity | None = None,
    traffic: Quantity | None = None,
    packet_size: Quantity | None = None,
    both_ways: bool = False,
    key_rate: Quantity | None = None,
    distance: Quantity | None = None,
    device: str | None = None,
    transport: str | None = None,
    tcp: str | None = None,
    suite: str | None = None,
    max_out_of_sync: Quantity | None = None,
    max_rekeying_loss: Quantity | None = None,
    min_deciphered: Quantity | None = None,
    min_goodput: Quantity | None = None,
    max_data_bits_per_key_bit: Quantity | None = None,
    max_data_per_key: Quantity | None = None,
    max_sas: Quantity = 10_000,
    max_interval: Quantity = 60,
    duration: Quantity | None = None,
    filter: str | None = None,
    overrides: Sequence[str] = (),
    effort: Quantity = 1,
    seed: Quantity = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Plan:
    """The fewest installed SAs, and a key interval, with which Rapid Rekeying meets the targets.

    The arguments are the options of ``rekeysim plan`` (docs/plan.md). A quantity is text as in an ini file,
    such as ``"15ms"`` or ``"0.1%"``, or a number of seconds, bits a second, bytes or kilometres.
    Without ``ini``, ``link_rate`` and ``traffic`` are needed. With it, arguments replace the config's values.

    The result has ``installed_sas``, ``key_interval``, ``confirmation``, ``ruled_out``, ``ini``, ``write``.
    Raises ``NoPlanError`` if nothing meets the targets, and ``RekeysimError`` for bad input.
    """
    targets = _targets(
        (OUT_OF_SYNC, "max-out-of-sync", max_out_of_sync, 0, 1),
        (REKEYING_LOSS, "max-rekeying-loss", max_rekeying_loss, 0, 1),
        (DECIPHERED, "min-deciphered", min_deciphered, 0, 1),
        (GOODPUT, "min-goodput", min_goodput, 0, 1e12),
        (BITS_PER_KEY_BIT, "max-data-bits-per-key-bit", max_data_bits_per_key_bit, 0.001, 1e15),
        (DATA_PER_KEY, "max-data-per-key", max_data_per_key, 1, 1e15),
    )
    most_sas = read_whole("max-sas", max_sas, "", 1, MAX_SAS)
    wishes = Wishes(targets, most_sas, read("max-interval", max_interval, "s", SHORTEST_INTERVAL, 3600))
    if not wishes.delivery:
        raise RekeysimError(
            "a plan needs a target for delivery: max-rekeying-loss (such as 0.1%), max-out-of-sync, "
            "min-deciphered or min-goodput."
        )
    effort, seed = read("effort", effort, "", 0.01, 1000), read_whole("seed", seed, "", 0, _MAX_SEED)
    overrides = [overrides] if isinstance(overrides, str) else list(overrides)
    given = [entry.key for entry in read_overrides(overrides)]
    if chosen := next((key for key in given if key.endswith(("installedSas", "keyInterval"))), None):
        raise RekeysimError(f"{chosen} is what a plan chooses. Bound it with max-sas or max-interval.")
    if unused := next((key for key in given if key.startswith("seed-") or key == "repeat"), None):
        raise RekeysimError(f"a plan chooses its own {unused}. Use seed and effort.")

    lines = _link(link_rate, delay, jitter, drop) | _traffic(traffic, packet_size)
    for name, text in (("controlTransport", transport), ("dataSuite", suite)):
        if text is not None:
            lines[f"**.rekeying.{name}"] = quote(str(text)).replace("$", "\\x24")
    if tcp is not None:
        if tcp not in _TCPS:
            raise RekeysimError(f"tcp cannot be {tcp!r}. Choose from: {', '.join(_TCPS)}.")
        lines["**.tcp.typename"] = _TCPS[tcp]
    if duration is not None:
        lines["sim-time-limit"] = exact(read("duration", duration, "s", 1, 1e6), "s")
    is_timed = ini is not None or duration is not None or any(key in _TIMES for key in given)
    if ini is None:
        if link_rate is None or traffic is None:
            raise RekeysimError(
                "a plan needs a link-rate and traffic, such as 2Mbps and 1.5Mbps, or an ini file."
            )
        if config != "General" or filter is not None:
            raise RekeysimError("a config or a run filter needs an ini file. Name one.")
        times = {"sim-time-limit": f"{600 + _WARMUP_SECONDS}s", "warmup-period": f"{_WARMUP_SECONDS}s"}
        ini, lines = studies_dir() / "common.ini", times | _hosts(both_ways) | lines
    elif both_ways:
        raise RekeysimError("both-ways does not go with an ini file. Add the second source to its config.")
    lines |= _keys(key_rate, distance, device, ini, config)

    scenario = load_scenario(ini, config, filter, [*(f"--{k}={v}" for k, v in lines.items()), *overrides])
    if lost := next((key for key in given if "." in key and key not in scenario.lines), None):
        raise RekeysimError(
            f"{lost} would have no effect: an option, or a line that the plan adds, comes first. "
            "Put the line in an ini file, and plan from that without the option."
        )
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        trials, timing = Trials(scenario, Path(folder), jobs), _timing(scenario)
        fixed = timing if is_timed or not scenario.is_steady else None
        evidence = Evidence(trials, measure_economy(trials, timing), wishes, fixed, effort, seed)
        limits = Limits(evidence)
        say = notify if progress else lambda message: None
        limits.settle(say)
        search = Search(evidence, limits, say)
        return make_plan(search, search.find())


def _timing(scenario: Scenario) -> Timing:
    options = run_options(scenario.run, embedded=True)
    assert options.limit is not None
    return Timing(options.warmup, options.limit - options.warmup)


def _targets(*options: tuple[str, str, Quantity | None, float, float]) -> tuple[Target, ...]:
    """Each option is a metric, the option's name, what was given for it, and the range."""
    targets = []
    for metric, name, given, low, high in options:
        if given is not None:
            limit = read(name, given, UNITS[metric], low, high)
            if metric in LOSSES and limit in (0, 1):
                cause = "anything meets it" if limit else "no number of runs can confirm it"
                raise RekeysimError(f"{name} is {limit:.0%}, and {cause}. Write a share such as 0.1%.")
            targets.append(Target(metric, limit))
    return tuple(targets)


def _link(
    rate: Quantity | None, delay: Quantity | None, jitter: Quantity | None, drop: Quantity | None
) -> dict[str, str]:
    lines = {}
    if rate is not None:
        lines["**.link.datarate"] = exact(read("link-rate", rate, "bps", 1, 1e12), "bps")
    if drop is not None:
        lines["**.link.dropProbability"] = exact(read("drop", drop, "%", 0, 1), "")
    if delay is not None:
        delay = read("delay", delay, "s", 0, 1800)
        lines["**.link.delay"] = exact(delay, "s")
    if jitter is not None and (spread := read("jitter", jitter, "s", 0, 1800)):
        if delay is None or spread > delay:
            raise RekeysimError(
                f"a jitter of {exact(spread, 's')} needs a delay of at least as much. Give one."
            )
        lines["**.link.delay"] = f"uniform({exact(delay - spread, 's')}, {exact(delay + spread, 's')})"
        lines["**.link.drawPerPacket"] = "true"
    return lines


def _traffic(rate: Quantity | None, size: Quantity | None) -> dict[str, str]:
    lines = {}
    if rate is not None:
        lines["**.app[*].dataRate"] = exact(read("traffic", rate, "bps", 1, 1e11), "bps")
    if size is not None:
        lines["**.app[*].messageLength"] = f"{read_whole('packet-size', size, 'B', 1, 65000)}B"
    return lines


def _hosts(both_ways: bool) -> dict[str, str]:
    source, sink = '"UdpTrafficSource"', '"UdpTrafficSink"'
    lines = {
        "**.ppp[*].queue.packetCapacity": "100",
        "*.*.numApps": "2" if both_ways else "1",
        "*.alice.app[0].typename": source,
        "*.alice.app[0].destAddress": '"bob"',
        "*.bob.app[0].typename": sink,
    }
    back = {
        "*.bob.app[1].typename": source,
        "*.bob.app[1].destAddress": '"alice"',
        "*.alice.app[1].typename": sink,
    }
    return lines | back if both_ways else lines


def _keys(
    rate: Quantity | None, distance: Quantity | None, device: str | None, ini: str | Path, config: str
) -> dict[str, str]:
    if rate is not None:
        if distance is not None or device is not None:
            raise RekeysimError("a key-rate does not go with a distance or a device. Give one or the other.")
        text = exact(read("key-rate", rate, "bps", 0, 1e11), "bps")
        return {"*.qkd.typename": '"ConstantRateKeySource"', "**.qkd.keyRate": text}
    if device is not None and device not in _DEVICES:
        mend = suggestion(str(device), _DEVICES, f"Use one of: {', '.join(_DEVICES)}.")
        raise RekeysimError(f"there is no device {device!r}. {mend}")
    if distance is None:
        if device is not None:
            raise RekeysimError("a device needs a distance, such as 25km.")
        return {}
    lines = {"**.qkd.distance": exact(read("distance", distance, "km", 0, 40_000), "km")}
    sources = (
        each.value
        for each in load_study(ini, config).ini.entries(config)
        if each.key.endswith("qkd.typename")
    )
    has_fibre = next(sources, "").strip('"').endswith(("MeasuredKeySource", "Bb84KeySource"))
    return lines if has_fibre and device is None else lines | _DEVICES[device or "ait"]

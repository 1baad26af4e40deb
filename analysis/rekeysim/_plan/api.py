"""Plans from Python."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from rekeysim._config.ini import read_overrides
from rekeysim._config.options import run_options
from rekeysim._errors import RekeysimError
from rekeysim._paths import studies_dir
from rekeysim._plan import options
from rekeysim._plan.economy import measure_economy
from rekeysim._plan.evidence import WARMUP_SECONDS, Evidence
from rekeysim._plan.interval import SHORTEST_INTERVAL, Intervals
from rekeysim._plan.result import Plan, make_plan
from rekeysim._plan.scenario import load_scenario
from rekeysim._plan.search import MAX_SAS, Search
from rekeysim._plan.trials import Timing, Trials
from rekeysim._quantities import Quantity, exact, read, read_whole
from rekeysim._sweep.progress import notify

_USUAL_SECONDS = 600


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
    """Find how many security associations (SAs), and what key interval, Rapid Rekeying needs on a link.

    Each keyword means what the option of the same name does in `rekeysim plan`: `link_rate` is `--link-rate`.
    A quantity is text as in an ini file, such as `"15ms"` or `"0.1%"`, or a plain number in seconds, bits a
    second, bytes or kilometres.

    - `link_rate`, `delay`, `jitter` and `drop` describe the link.
    - `traffic`, `packet_size` and `both_ways` describe the data.
    - `key_rate`, or else `distance` and `device`, describe the supply of key, which is otherwise unlimited.
    - `transport`, `tcp` and `suite` choose the control channel's transport, its TCP and the data's cipher.
    - `max_rekeying_loss`, `max_out_of_sync`, `min_deciphered` and `min_goodput` are targets for delivery.
      Give at least one.
    - `max_data_per_key` and `max_data_bits_per_key_bit` are targets for security.
    - `max_sas` and `max_interval` bound the answer.
    - `ini`, `config` and `filter` choose one point of a config of your own, whose values the other arguments
      replace. Without `ini`, you must give `link_rate` and `traffic`.
    - `duration` is the length of a run, `effort` multiplies the work, and `seed` chooses the set of seeds.
    - `overrides`, `jobs` and `progress` are as in `run`.

    The result is a `Plan`, which prints as the command's report. Raises `NoPlanError` if nothing meets the
    targets, and `RekeysimError` for bad input.
    """
    delivery = (max_out_of_sync, max_rekeying_loss, min_deciphered, min_goodput)
    targets = options.targets(*delivery, max_data_bits_per_key_bit, max_data_per_key)
    max_sas = read_whole("max-sas", max_sas, "", 1, MAX_SAS)
    max_interval = read("max-interval", max_interval, "s", SHORTEST_INTERVAL, 3600)
    effort, seed = read("effort", effort, "", 0.01, 1000), read_whole("seed", seed, "", 0, 499)
    overrides = [overrides] if isinstance(overrides, str) else list(overrides)
    given = [entry.key for entry in read_overrides(overrides)]
    if chosen := next((key for key in given if key.endswith(("installedSas", "keyInterval"))), None):
        raise RekeysimError(f"{chosen} is what a plan chooses. Bound it with max-sas or max-interval.")
    if unused := next((key for key in given if key.startswith("seed-") or key == "repeat"), None):
        raise RekeysimError(f"a plan chooses its own {unused}. Use seed and effort.")

    lines = options.link(link_rate, delay, jitter, drop) | options.traffic(traffic, packet_size)
    lines |= options.protocol(transport, tcp, suite)
    for key in lines.keys() & given:
        notify(f"Warning: an option sets {key} to {lines[key]}, but your override takes its place.")
    if duration is not None:
        lines["sim-time-limit"] = exact(read("duration", duration, "s", 0.01, 1e6), "s")
    has_limit = ini is not None or duration is not None or "sim-time-limit" in given
    has_warmup = ini is not None or "warmup-period" in given
    if ini is None:
        if link_rate is None or traffic is None:
            raise RekeysimError(
                "a plan needs a link-rate and traffic, such as 2Mbps and 1.5Mbps, or an ini file."
            )
        if config != "General" or filter is not None:
            raise RekeysimError("a config or a run filter needs an ini file. Name one.")
        ini, lines = studies_dir() / "common.ini", options.hosts(both_ways) | lines
        if not has_limit:
            lines["sim-time-limit"] = "1000000s"  # Only so that the config loads.
    elif both_ways:
        raise RekeysimError("both-ways does not go with an ini file. Add the second source to its config.")
    lines |= options.keys(key_rate, distance, device, ini, config)

    scenario = load_scenario(ini, config, filter, [*(f"--{k}={v}" for k, v in lines.items()), *overrides])
    if lost := next((key for key in given if "." in key and key not in scenario.lines), None):
        raise RekeysimError(
            f"{lost} would have no effect: an option, or a line that the plan adds, comes first. "
            "Put the line in an ini file, and plan from that without the option."
        )
    times = run_options(scenario.run, embedded=True)
    assert times.limit is not None
    warmup = times.warmup if has_warmup else min(WARMUP_SECONDS, times.limit / 2)
    timing = Timing(warmup, times.limit - warmup if has_limit else _USUAL_SECONDS)
    fixed = timing if has_limit or has_warmup or not scenario.is_steady else None

    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        trials = Trials(scenario, Path(folder), jobs)
        evidence = Evidence(trials, measure_economy(trials, timing), targets, fixed, effort, seed)
        intervals = Intervals(evidence, max_interval)
        search = Search(evidence, intervals, notify if progress else lambda message: None)
        return make_plan(search, search.find(max_sas))

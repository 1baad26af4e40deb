"""Plans from start to end. Expected values come from the formula, the RFCs' sizes and plain sweeps."""

import subprocess
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import pytest

import rekeysim
from rekeysim import RekeysimError
from rekeysim._cli import main
from rekeysim._paths import project_root, studies_dir
from rekeysim._plan.trials import Trials

LINK = {
    "link_rate": "2Mbps",
    "delay": "15ms",
    "traffic": "100kbps",
    "packet_size": "250B",
    "transport": "udp",
}
QUICK = {"effort": 0.02, "jobs": 1, "progress": False}
# AES-256-CCM takes 35 bytes of key (RFC 4309) and HMAC-SHA-256 takes 32 (RFC 4868), in each direction.
DATA_KEYS, CONTROL_KEY_RATE = 2 * 8 * 35, 2 * 8 * 32 / 3
PROTECTED = 100_000 * 258 / 250
WORDS = ["--link-rate=2Mbps", "--traffic", "100kbps", "--max-out-of-sync", "5%", "--max-interval", "1s"]
WORDS += ["--duration", "20s", "--effort", "0.01", "-j1"]


def plan(**arguments):
    # Each of a plan's many sweeps would look at all the C++ sources.
    with mock.patch("rekeysim._sweep.runner.engine_is_stale", bool):
        return rekeysim.plan(**(LINK | QUICK | arguments))


def means(ini, folder, **options):
    scalars = rekeysim.read_scalars(rekeysim.run(ini, result_dir=folder, jobs=1, progress=False, **options))
    return scalars.groupby("name")["value"].mean()


@pytest.fixture(scope="module")
def batches():
    return []


@pytest.fixture(scope="module")
def lossy(batches):
    """By the formula, 3 SAs leave over 4% out of sync, and 4 leave 0.9%."""
    simulate = Trials.simulate

    def recorded(self, changes, first_seed, count):
        batches.append(range(first_seed, first_seed + count))
        return simulate(self, changes, first_seed, count)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trials, "simulate", recorded)
        return plan(
            drop="20%", distance="25km", max_out_of_sync="2%", max_data_bits_per_key_bit=50, duration="70s"
        )


def test_the_plan_is_the_formulas_and_its_bounds_meet_the_targets(lossy):
    longest = DATA_KEYS / (PROTECTED / 50 - CONTROL_KEY_RATE)
    assert 0.95 * longest <= lossy.key_interval <= longest
    fewest = next(n for n in range(1, 9) if rekeysim.out_of_sync_probability(n, longest, 0.2, 0.015) <= 0.02)
    assert (lossy.installed_sas, lossy.ruled_out) == (fewest, fewest - 1)
    table = lossy.confirmation
    assert list(table["metric"]) == ["outOfSyncRatio", "dataBitsPerKeyBit"]
    assert ((table["ci_low"] <= table["mean"]) & (table["mean"] < table["ci_high"])).all()
    assert (table["ci_high"] <= table["target"]).all()


def test_a_sweep_finds_no_setting_with_fewer_sas(lossy, tmp_path):
    ini = lossy.write(tmp_path / "plan.ini")
    with ini.open("a") as file:
        file.write(
            f"[Config Sweep]\nrepeat = 6\n**.installedSas = ${{sas=1..{lossy.installed_sas}}}\n"
            f"**.keyInterval = ${{interval=0.18, 0.24, {lossy.key_interval}, 0.33, 1}}s\n"
        )
    folder = rekeysim.run(ini, "Sweep", result_dir=tmp_path / "sweep", jobs=1, progress=False)
    table = rekeysim.read_scalars(folder).pivot_table("value", ["sas", "interval"], "name")
    met = table[(table["outOfSyncRatio"] <= 0.02) & (table["dataBitsPerKeyBit"] <= 50)].index
    assert min(sas for sas, _ in met) == lossy.installed_sas
    assert (lossy.installed_sas, lossy.key_interval) in met


def test_the_confirmation_has_seeds_of_its_own(lossy, batches):
    (confirming,) = [each for each in batches if len(each) == lossy.confirmation["n"][0]][-1:]
    earlier = batches[: batches.index(confirming)]
    assert len(earlier) > 5
    assert all(set(each).isdisjoint(confirming) for each in earlier)


@pytest.mark.inet
def test_inet_runs_the_plan_and_meets_the_targets(lossy, tmp_path, inet_library):
    assert lossy.ini.startswith("# rekeysim plan, format 1.")
    found = means(
        lossy.write(tmp_path / "plan.ini"), tmp_path / "inet", engine="inet", overrides=["--repeat=3"]
    )
    assert 0 < found["outOfSyncRatio"] <= 0.02
    assert 45 < found["dataBitsPerKeyBit"] <= 50


@pytest.mark.inet
def test_the_plain_launcher_runs_the_plan(lossy, tmp_path, opp_env, inet_library):
    command = [
        project_root() / "simulations/run",
        "-u",
        "Cmdenv",
        "-r",
        "0",
        "-f",
        lossy.write(tmp_path / "p.ini"),
    ]
    subprocess.run(command, env=opp_env, cwd=tmp_path, check=True, capture_output=True)
    scalars = rekeysim.read_scalars(tmp_path / "results").set_index("name")["value"]
    assert scalars["keyChanges"] == pytest.approx(2 * 60 / lossy.key_interval, rel=0.05)


def test_a_failed_confirmation_moves_on_with_new_seeds_and_a_wider_interval(monkeypatch):
    simulate, seeds = Trials.simulate, []

    def spoiled(self, changes, first_seed, count):
        rows = simulate(self, changes, first_seed, count)
        if count >= 30:
            seeds.append(first_seed)
            for row in rows if len(set(seeds)) == 1 else ():
                row["outOfSyncRatio"] = 0.5
        return rows

    monkeypatch.setattr(Trials, "simulate", spoiled)
    found = plan(max_out_of_sync="5%", max_interval="1s", duration="30s")
    assert (found.installed_sas, found.key_interval) != (1, 1)
    assert len(set(seeds)) == 2
    assert "attempt 2, with 98.3% intervals" in str(found)
    # No run had a packet out of sync, and still the interval has a width.
    assert found.confirmation["mean"][0] == 0 < found.confirmation["ci_high"][0]


def test_the_targets_for_rekeying_loss_and_data_per_key(tmp_path):
    found = plan(drop="20%", max_rekeying_loss="3%", max_data_per_key="4kB", duration="70s")
    # 4 kB hold 15 packets of 258 bytes, which come 20 ms apart.
    assert 0.28 <= found.key_interval <= 0.3
    formula = [rekeysim.rekeying_loss_probability(n, found.key_interval, 0.2, 0.015) for n in (3, 4)]
    assert formula[0] > 0.03 > formula[1]
    assert found.installed_sas == 4
    assert list(found.confirmation["metric"]) == ["rekeyingLossRatio", "dataPerKeyMax"]
    folder = rekeysim.run(found.write(tmp_path / "plan.ini"), result_dir=tmp_path / "out", progress=False)
    runs = rekeysim.read_scalars(folder).pivot_table("value", "run", "name")
    assert 0 < runs["rekeyingLossRatio"].mean() <= 0.03
    assert 3500 < runs["dataPerKeyMax"].max() <= 4000


def test_every_run_of_uneven_traffic_keeps_to_the_data_per_key():
    poisson = ['--**.app[*].pattern="poisson"']
    found = plan(max_rekeying_loss="5%", max_data_per_key=25_800, duration="40s", overrides=poisson)
    # 100 packets come in 2 s on average, and the fullest of many intervals has far more.
    assert 1 < found.key_interval < 1.6
    assert found.confirmation["ci_high"][1] <= 25_800


def test_control_keys_that_carry_the_ratio_get_a_warning(lossy):
    often = ["--**.controlKeyInterval=0.3s"]
    found = plan(max_out_of_sync="5%", max_data_bits_per_key_bit=50, duration="40s", overrides=often)
    assert found.key_interval > 4 * lossy.key_interval
    assert "Warning: control keys" in str(found)
    assert "--max-data-per-key" in str(found)
    assert "Warning" not in str(lossy)


FAST = {"link_rate": "100Gbps", "traffic": "60Gbps", "delay": "1ms", "max_rekeying_loss": 1e-9}


def test_one_in_a_billion_over_udp_takes_the_window_that_outlasts_the_lost_requests():
    found = plan(**FAST, drop="1%", max_interval="1s", duration="110s")
    # With 8 SAs, data is out of sync after 5 lost requests in a row, and with 7 after 4.
    assert (found.installed_sas, found.ruled_out) == (8, 7)
    assert found.confirmation["mean"][0] >= 0.01**5
    assert "Method: the formula" in str(found)
    assert "maxTrainDuration" in found.ini


@pytest.mark.parametrize("trusted", [True, False])
def test_over_tcp_only_a_trusted_estimate_confirms(trusted, monkeypatch):
    seeds = []

    def estimated(self, changes, seed, **options):
        seeds.append(seed)
        mean = 0.01 ** int(changes["**.rekeying.installedSas"])
        row = SimpleNamespace(n=20, mean=mean, ci_low=mean / 2, ci_high=2 * mean, trusted=trusted)
        return {"rekeyingLossRatio": row}

    monkeypatch.setattr(Trials, "rare", estimated)
    with nullcontext() if trusted else pytest.raises(rekeysim.NoPlanError, match="evidence"):
        found = plan(**FAST, drop="0.1%", transport="tcp", duration="20s", effort=0.01)
        # Over TCP, 5 SAs do no better than 4.
        assert (found.installed_sas, found.confirmation["ci_high"][0]) == (
            6,
            pytest.approx(2e-12, rel=0.01, abs=0),
        )
        assert "Method: the rare-event estimator" in str(found)
    assert len(set(seeds)) == 2


@pytest.mark.parametrize(("transport", "sas"), [("udp", 1), ("tcp", 6)])
def test_without_loss_the_window_covers_a_requests_wait(transport, sas):
    # Nagle's rule can hold a request for a round trip, in which 3 keys begin.
    found = plan(**FAST | {"delay": "125ms"}, transport=transport, max_interval="100ms", duration="4s")
    assert (found.installed_sas, found.confirmation["ci_high"][0]) == (sas, 0)
    assert "Method: an argument" in str(found)


@pytest.mark.parametrize("extended", [False, True])
def test_an_interval_ends_before_the_sequence_numbers_do(extended):
    line = f"--**.extendedSequenceNumbers={str(extended).lower()}"
    found = plan(**FAST, max_interval="200s", duration="2100s", overrides=[line])
    last = 2**32 / (60e9 / 8 / 250)
    assert found.key_interval == 200 if extended else 0.9 * last < found.key_interval < last


def test_a_users_config_becomes_one_file_and_its_text_stays_text(tmp_path):
    home = tmp_path / "a #$folder"
    home.mkdir()
    (home / "log.csv").write_text('# ${x} "costs" \\\ntime (s),key rate (bit/s)\n0,9000\n')
    (home / "mine.ini").write_text(
        f"include {studies_dir() / 'keys.ini'}\n[Config Mine]\nsim-time-limit = 20s\n"
        '*.qkd.typename = "ReplayKeySource"\n*.qkd.rateLog = readFile("log.csv")\n'
        "*.qkd.initialStock = 9000b\n"
        "**.link.delay = ${delay=5, 10}ms\n**.installedSas = ${sas=5, 15}\n"
    )
    arguments = {"traffic": "100kbps", "max_out_of_sync": "5%", **QUICK}
    with pytest.raises(RekeysimError, match=r"mine.ini:7: .*delay differs between runs"):
        rekeysim.plan(home / "mine.ini", "Mine", **arguments)
    ini = rekeysim.plan(home / "mine.ini", "Mine", filter="$delay==10", **arguments).write(
        tmp_path / "plan.ini"
    )
    (home / "log.csv").unlink()
    found = means(ini, tmp_path / "results", overrides=["--repeat=1"])
    assert found["keyBitsGenerated"] == pytest.approx(9000 + 20 * 9000, rel=0.001)
    assert found["goodput"] == pytest.approx(100_000, rel=0.02)
    assert 0.01 < found["latency"] < 0.02


def test_the_command_overwrites_nothing_unasked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mine = tmp_path / "plan.ini"
    mine.write_text("[General]\n")
    assert main(["plan", *WORDS, "-o", "plan.ini"]) == 1
    assert main(["plan", "plan.ini", *WORDS, "--force"]) == 1
    assert main(["plan", *WORDS, "--drop", "5%", "--min-deciphered", "99%", "--force"]) == 3
    assert main(["plan", *WORDS]) == 0
    assert mine.read_text() == "[General]\n"
    assert "Wrote plan-2.ini. Run it with: rekeysim run plan-2.ini\n" in capsys.readouterr().out
    assert main(["plan", *WORDS, "--force"]) == 0
    assert mine.read_text() == (tmp_path / "plan-2.ini").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_out_of_sync": None}, "needs a target"),
        ({"max_out_of_sync": None, "max_data_per_key": "1MB"}, "needs a target for delivery"),
        ({"max_rekeying_loss": "0%"}, "max-rekeying-loss is 0%"),
        ({"max_data_per_key": "1000"}, "lacks its unit"),
        ({"max_out_of_sync": "0"}, "no number of runs"),
        ({"traffic": None}, "needs a link-rate and traffic"),
        ({"jitter": "20ms"}, "needs a delay"),
        ({"key_rate": "1kbps", "distance": "5km"}, "one or the other"),
        ({"device": "bb48", "distance": "5km"}, "Did you mean bb84"),
        ({"suite": 'x"\nnetwork = ${y}'}, "not a choice"),
        ({"transport": "quic"}, '"tcp", "udp"'),
        ({"max_sas": 2.5}, "whole number"),
        ({"overrides": ["--**.installedSas=3"]}, "what a plan chooses"),
        ({"overrides": ["--**.link.dealy=1s"]}, "Did you mean"),
        ({"overrides": ["--*.alice.ppp[0].queue.packetCapacity=5"]}, "would have no effect"),
        ({"ini": "ike"}, "RapidRekeying"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(RekeysimError, match=message):
        plan(**({"max_out_of_sync": "1%"} | arguments))


def test_an_override_of_an_options_own_line_is_pointed_out(capsys):
    found = plan(max_out_of_sync="5%", duration="40s", overrides=["--**.link.delay=3ms"])
    assert "**.link.delay = 3ms" in found.ini
    assert "an option sets **.link.delay to " in capsys.readouterr().err

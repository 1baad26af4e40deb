"""What `rekeysim network` writes, run on both engines."""

import re
import subprocess

import pandas as pd
import pytest
from pytest import approx

import rekeysim
from manual import DOCS, ROOT
from rekeysim._config.values import unquote
from rekeysim._network.protocols import protocols

UTILITY = [ROOT / "examples/utility" / name for name in ("links.csv", "tunnels.csv")]
ENGINES = ["embedded", pytest.param("inet", marks=pytest.mark.inet)]
PACKET_BITS = 8 * 1400
AWKWARD = [
    *("NA", "007", "1e3", "Zürich Süd", "Zurich-Sud", "Zurich_Sud", 'the "old" mill', "${x}", "network"),
    *("=SUM(A1)", "東京", "大阪", "a;b, c // d", "back\\slash", "two\nlines", "metrics", "qkd_1", "10.0.0.1"),
    *("abcdefabcdef", "x" * 300, "default)", "rekeying"),
]


def links_along(*sites, **columns):
    return pd.DataFrame({"a": sites[:-1], "b": sites[1:], "keyRate": "100kbps", "delay": "1ms", **columns})


def simulate(limits, *overrides, seconds=20, engine="embedded", config="General"):
    times = ["--repeat=1", "--warmup-period=5s", f"--sim-time-limit={5 + seconds}s"]
    folder = limits.ini.parent / f"{config}-{engine}"
    options = {"engine": engine, "result_dir": folder, "overrides": [*overrides, *times], "progress": False}
    return rekeysim.run(limits.ini, config, **options)


def scalars_of(results):
    scalars = rekeysim.read_scalars(results)
    scalars["module"] = scalars["module"].str.removeprefix("KeyNetwork.")
    return scalars.pivot(index="module", columns="name", values="value")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """All protocols between the ends of a chain, which pass sites with tunnels to the same peer."""
    rows = [("w", "z", name) for name in protocols()]
    rows += [("z", "x", "RapidRekeying"), ("y", "z", "Ipseq"), ("x", "w", "Ikev2"), ("w", "y", "Mkmp")]
    tunnels = pd.DataFrame(rows, columns=["a", "b", "protocol"]).assign(keyInterval="2s")
    tunnels["dataRate"] = [f"{(1 + each) * PACKET_BITS}bps" for each in range(len(rows))]
    return rekeysim.network(links_along(*"wxyz"), tunnels, tmp_path_factory.mktemp("mixed"))


@pytest.mark.parametrize("engine", ENGINES)
def test_each_tunnel_carries_its_own_traffic_and_nothing_goes_in_the_clear(mixed, engine):
    found = scalars_of(simulate(mixed, engine=engine))
    packets = [1 + each for each in range(len(mixed.tunnels))]
    for end in ("moduleA", "moduleB"):
        own = found.loc[mixed.tunnels[end]]
        assert own["packetsSent"].tolist() == [20 * each for each in packets]
        assert own["goodput"].tolist() == approx([PACKET_BITS * each for each in packets], rel=0.01)
        assert (own["keyChanges"] >= 9).all()
    assert found.loc["metrics", "packetsSent"] == 2 * 20 * sum(packets)
    assert found.loc["metrics", "packetsDiscardedByPolicy"] == 0


def test_the_needs_follow_from_the_sizes_of_the_keys(mixed):
    needs = mixed.tunnels.drop_duplicates("protocol").set_index("protocol")["need"]
    assert needs.to_dict() == {
        # AES-256-CCM with its salt each way, and an HMAC key for the control channel every 3 s.
        "RapidRekeying": approx(2 * 280 / 2 + 2 * 256 / 3),
        "Herald": approx(2 * 280 / 2),
        "Ipseq": approx(2 * 128 / 2),
        # 512 bits, replaced when a tenth of their life remains.
        "Mkmp": approx(512 / 1.8, rel=1e-3),
        # The earlier of two timers that each come up to a tenth early, so by 2/3 of that on average.
        "Ikev2Ppk": approx(256 / (2 * (1 - 0.1 * 2 / 3)), rel=5e-3),
        "Ikev2": 0,
        "Strongswan": 0,
    }
    # Each order of 4 keys takes 2 x 128 bits more.
    alone = rekeysim.network(links_along("a", "b"), pd.DataFrame([{"a": "a", "b": "b", "dataRate": "0"}]))
    keys = 2 / 0.1 + 2 / 3
    assert alone.links["use"][0] * 1e5 == approx(2 * 280 / 0.1 + 2 * 256 / 3 + keys * 64, rel=1e-3)


def test_with_ample_key_each_tunnel_is_given_its_need(mixed, tmp_path):
    results = rekeysim.run(
        mixed.ini, result_dir=tmp_path, overrides=["--repeat=1", "--sim-time-limit=1060s"], progress=False
    )
    found = scalars_of(results)["keyRateDelivered"].fillna(0)
    delivered = sum(found[mixed.tunnels[end]].to_numpy() for end in ("moduleA", "moduleB"))
    assert delivered == approx(mixed.tunnels["need"].to_numpy(), rel=0.03)


def test_a_site_does_not_take_control_traffic_that_it_forwards_for_its_own(tmp_path):
    tunnels = pd.DataFrame({"a": ["x", "y"], "b": "z", "protocol": ["Ipseq", "RapidRekeying"]})
    limits = rekeysim.network(
        links_along(*"xyz"), tunnels.assign(dataRate="112kbps", keyInterval="1s"), tmp_path
    )
    assert scalars_of(simulate(limits, "--**.qkiPort=5500")).loc["metrics", "goodput"] == approx(4 * 112e3)


@pytest.mark.parametrize("engine", ENGINES)
def test_any_name_reaches_the_results_as_it_is(tmp_path, engine):
    links_along(*AWKWARD).to_csv(tmp_path / "links.csv", index=False)
    tunnels = pd.DataFrame(
        {"a": AWKWARD[::2], "b": AWKWARD[1::2], "dataRate": "11.2kbps", "keyInterval": "1s"}
    )
    limits = rekeysim.network(tmp_path / "links.csv", tunnels, tmp_path)
    results = simulate(limits, seconds=2, engine=engine)
    names = rekeysim.read_parameters(results).query("name == 'siteName'")
    assert list(map(unquote, names["text"])) == AWKWARD
    assert "KeyNetwork.Zurich_Sud" in names[names["text"] == '"Zurich_Sud"']["module"].tolist()
    assert scalars_of(results).loc["metrics", "packetsDeciphered"] == 2 * len(AWKWARD)


def test_an_outage_cuts_the_key_and_not_the_data(tmp_path):
    tunnels = pd.DataFrame([{"a": "a", "b": "b", "dataRate": "112kbps", "keyInterval": "1s"}])
    limits = rekeysim.network(links_along("a", "b", outages="10 s - 20 s"), tunnels, tmp_path)
    results = simulate(limits, config="Levels")
    found = scalars_of(results)
    assert found.loc["qkd_a_b", "linkBitsGenerated"] == approx(15 * 100e3)
    assert found.loc["metrics", "goodput"] == approx(2 * 112e3)
    assert {name.partition(":")[0] for name in rekeysim.read_vectors(results)["name"]} == {
        "storeLevel",
        "keyBuffer",
    }


def test_a_distance_gives_the_rate_that_the_run_has(tmp_path):
    links = pd.DataFrame(
        {"a": ["a", "b", "a"], "b": ["b", "c", "c"], "distance": ["0 km", "100000 m", "200 km"]}
    )
    limits = rekeysim.network(links, pd.DataFrame([{"a": "a", "b": "c", "dataRate": "0"}]), tmp_path)
    # The table of docs/models/keys.md, and beyond the reach of 141 km.
    assert limits.links["keyRate"].tolist() == approx([4828, 32, 0], abs=0.5)
    made = scalars_of(simulate(limits))["linkKeyRate"][limits.links["module"]]
    assert made.tolist() == approx(limits.links["keyRate"].tolist(), abs=0.1)
    assert "count as cut: 2." in str(limits)


def test_priorities_and_reservations_hold_in_a_run_as_in_the_programme(tmp_path):
    tunnels = pd.DataFrame({"priority": [1, None, None], "reservedKeyRate": [None, "300bps", None]})
    tunnels = tunnels.assign(a="a", b="c", dataRate="1kbps", keyInterval="1s")
    limits = rekeysim.network(links_along(*"abc", keyRate=["1800bps", "9kbps"]), tunnels, tmp_path)
    found = scalars_of(simulate(limits, seconds=3000))["keyRateDelivered"]
    delivered = sum(found[limits.tunnels[end]].to_numpy() for end in ("moduleA", "moduleB"))
    assert limits.tunnels["best"].tolist() == approx([730.7, 514.3, 214.3], rel=1e-3)
    assert delivered == approx(limits.tunnels["best"].to_numpy(), rel=0.05)


def test_the_example_runs_as_written_and_is_past_its_start_up_when_it_measures(tmp_path):
    limits = rekeysim.network(*UTILITY, tmp_path)
    found = scalars_of(rekeysim.run(limits.ini, filter="0", result_dir=tmp_path / "results", progress=False))
    delivered = sum(
        found["keyRateDelivered"][limits.tunnels[end]].to_numpy() for end in ("moduleA", "moduleB")
    )
    assert delivered == approx(limits.tunnels["fewestHops"].to_numpy(), rel=0.05)
    assert found.loc["metrics", "packetsHeldBack"] == 0


def test_the_sweeps_that_the_ini_file_suggests_take_effect(tmp_path):
    limits = rekeysim.network(*UTILITY, tmp_path)
    text = limits.ini.read_text()
    lines = [line.removeprefix("#   ") for line in text.splitlines() if line.startswith("#   ")]
    limits.ini.write_text(
        "\n".join([text, "[Config Mine]", "constraint = $keyRate == 20 && $interval == 2", *lines])
    )
    swapped = ['--**.rekeying[*].typename="Ikev2Ppk"']
    scalars = rekeysim.read_scalars(simulate(limits, *swapped, seconds=10, config="Mine"))
    assert set(scalars["routing"]) == {"fewestHops", "widest", "storeLevel"}
    assert scalars.query("name == 'linkKeyRate'")["value"].tolist() == approx([20e3] * 21)
    assert scalars.query("name == 'ppksAgreed' and module == 'KeyNetwork.metrics'")["value"].min() >= 6 * 5


def test_the_manuals_sweep_over_protocols_keys_each_from_qkd_about_once_a_second(tmp_path):
    limits = rekeysim.network(*UTILITY, tmp_path)
    config = re.search(r"```ini\n(.*?)```", (DOCS / "guides/network-tables.md").read_text(), re.S)[1]
    limits.ini.write_text(limits.ini.read_text() + config)
    scalars = rekeysim.read_scalars(simulate(limits, "--*.qkd_*.keyRate=1Mbps", config="Protocols"))
    totals = scalars.query("module == 'KeyNetwork.metrics'").pivot(
        index="protocol", columns="name", values="value"
    )
    assert totals["keyChanges"].tolist() == approx([12 * 20] * 4, rel=0.15)
    assert (totals["keyBitsConsumed"] > 6 * 20 * 200).all()


@pytest.mark.inet
def test_plain_opp_run_takes_the_files(tmp_path, opp_env, inet_library):
    rekeysim.network(*UTILITY, tmp_path)
    inet = f"{opp_env['INET_ROOT']}/src"
    command = ["opp_run", "-u", "Cmdenv", "-l", f"{inet}/INET", "-l", inet_library, "-c", "Levels"]
    command += [
        "-n",
        f"{inet}:{ROOT / 'src'}",
        "--sim-time-limit=6s",
        "--warmup-period=4s",
        "--*.qkd_*.keyRate=1Mbps",
    ]
    done = subprocess.run(command, cwd=tmp_path, env=opp_env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr
    assert scalars_of(tmp_path / "results").loc["metrics", "goodput"] == approx(12 * 64e3, rel=0.1)
    assert len(set(rekeysim.read_vectors(tmp_path / "results")["module"])) == 7 + 12


def test_a_key_rate_for_a_link_of_a_given_length_points_to_the_ned_file(tmp_path):
    links = pd.DataFrame({"a": ["x"], "b": ["y"], "distance": "20km"})
    limits = rekeysim.network(links, pd.DataFrame({"a": ["x"], "b": ["y"], "dataRate": "1kbps"}), tmp_path)
    with pytest.raises(rekeysim.RekeysimError, match=r"or change the module in \S*KeyNetwork.ned:\d+"):
        simulate(limits, "--*.qkd*.keyRate=1kbps")

"""The core's log: a user can follow a key change, a reset and a relay, on either engine."""

import re

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate

TRACE = "--*.metrics.writeTrace=true"
TOTALS = "--*.metrics.perTunnel=false"
#: Every protocol, on a lossy link.
CONTEST = ("comparison", "Untuned", "--sim-time-limit=12s", "--warmup-period=0s", "--repeat=1")


def traced(folder, *arguments, **options):
    """The scalars of a sweep of one run, and its trace."""
    scalars = simulate(folder, *arguments, TRACE, **options)
    (file,) = folder.glob("*.trace")
    trace = pd.read_csv(file, sep="\t", comment="#", names=["time", "module", "text"])
    return scalars.iloc[0], trace


def lines(trace, module, pattern):
    """The pattern's groups, and the time."""
    own = trace[trace.module == module]
    return own.text.str.extract(f"^{pattern}$").dropna().assign(time=lambda found: own.time[found.index])


def test_a_key_change_can_be_followed_from_master_to_slave(tmp_path):
    link = ["--**.link.dropProbability=0", "--**.link.delay=10ms", '--**.controlTransport="udp"']
    _, trace = traced(tmp_path, "rrp", "Quick", "--sim-time-limit=3s", *link, filter="0")
    used = lines(trace, "alice.rekeying", r"protects data with key (\d+), SPI (\w+)").set_index(0)
    accepted = lines(trace, "bob.rekeying", r"accepts key (\d+), SPI (\w+)").set_index(0)
    heard = lines(trace, "bob.rekeying", r"receives keyChangeRequest for key (\d+) .*").set_index(0)
    assert len(heard) > 100
    assert used[1].equals(accepted[1][used.index])
    assert (accepted.time[used.index] < used.time).all()
    # The link's delay, and at most the 6 ms of a data packet and a few short messages ahead in the queue.
    assert (heard.time - used.time[heard.index]).between(0.010, 0.017).all()


def test_the_log_has_each_packet_that_the_ledger_counts_as_out_of_sync(tmp_path):
    run, trace = traced(tmp_path, "rrp", "Quick", filter="0")
    dropped = lines(trace, "bob.ipsec", r"drops 1 data packet under key (\d+), SPI \w+: out of sync")
    assert len(dropped) == run.packetsOutOfSync > 0


def test_a_reset_has_its_cause_its_three_messages_and_its_end(tmp_path):
    run, trace = traced(tmp_path, "rrp", "OmitBurst", "--sim-time-limit=30s", filter="0")
    assert run.resets > 0
    cause = trace.text.str.contains("more than maxCatchUp behind").idxmax()
    epoch = re.fullmatch(r"starts the reset of epoch (\d+), as slave", trace.text[cause + 1])[1]
    later = trace[cause:]
    steps = later[later.text.str.contains(rf"^(?:sends reset|ends the reset).* epoch {epoch}\b")]
    assert [(module, *text.split()[:2]) for module, text in zip(steps.module, steps.text, strict=True)] == [
        ("bob.rekeying", "sends", "resetRequest"),
        ("alice.rekeying", "sends", "resetAck"),
        ("bob.rekeying", "ends", "the"),
        ("bob.rekeying", "sends", "resetConfirm"),
        ("alice.rekeying", "ends", "the"),
    ]


def test_an_order_for_keys_can_be_followed_out_and_back_over_the_relay(tmp_path):
    _, trace = traced(tmp_path, "key_network.ini", "Plain", TOTALS)
    order = lines(trace, "site[0].keyManager", r"places keyOrder (\S+) .*")[0].iloc[0]
    steps = trace[trace.text.str.contains(rf"^(?:places|sends|receives) \w+ {order} ")]
    told = [(module[5], *text.split()[:2]) for module, text in zip(steps.module, steps.text, strict=True)]
    assert told == [
        ("0", "places", "keyOrder"),
        ("0", "sends", "keyOrder"),
        ("1", "sends", "keyOrder"),
        ("2", "sends", "keyParcel"),
        ("1", "sends", "keyParcel"),
        ("0", "receives", "keyParcel"),
    ]


def test_an_order_that_waits_names_the_link_that_is_short(tmp_path):
    _, trace = traced(tmp_path, "key_network.ini", "Scarce", TOTALS, filter="0")
    waits = trace[trace.time > 20].text.str.extract(r"holds keyOrder .* until link (\d+) has key").dropna()
    assert waits[0].mode().tolist() == ["1"]


def test_a_trace_changes_no_result_and_every_protocol_names_its_messages(tmp_path):
    plain = simulate(tmp_path / "plain", *CONTEST, filter='$link=="wan"')
    pd.testing.assert_frame_equal(
        simulate(tmp_path / "traced", *CONTEST, TRACE, filter='$link=="wan"'), plain
    )
    assert not list((tmp_path / "plain").glob("*.trace"))
    texts = [file.read_text() for file in (tmp_path / "traced").glob("*.trace")]
    assert len(texts) == len(plain) > 5
    for text in texts:
        assert "\tprotects data with key " in text
        assert "\tsends " in text
        assert "\tsends control\n" not in text


def test_a_sweep_keeps_a_trace_like_its_other_results(tmp_path):
    def sweep(*overrides, **options):
        rekeysim.run("rrp", "Quick", filter="0", result_dir=tmp_path / "a", overrides=overrides, **options)

    sweep(TRACE)
    (file,) = (tmp_path / "a").glob("*.trace")
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    sweep(TRACE)
    assert file.read_bytes() == whole
    sweep(move_aside=True)
    assert [each.parent.name for each in tmp_path.glob("*/*.trace")] == ["a.old-1"]


@pytest.mark.inet
@pytest.mark.parametrize(
    ("sweep", "chosen"),
    [(CONTEST, '$link=="wan"'), (("key_network.ini", "Cut", TOTALS), "0")],
    ids=["link", "network"],
)
def test_the_engines_write_the_same_trace(tmp_path, sweep, chosen):
    """Lines of the same instant may come in another order."""

    def traces(engine):
        simulate(tmp_path / engine, *sweep, TRACE, engine=engine, filter=chosen)
        return {
            file.name: sorted(file.read_text().splitlines()) for file in tmp_path.glob(f"{engine}/*.trace")
        }

    assert traces("inet") == traces("embedded") != {}

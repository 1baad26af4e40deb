"""ini/comparison.ini gives every protocol the same task, and its figures show the runs' numbers."""

import math
import shutil

import pandas as pd
import pytest
from matplotlib.text import Annotation

import rekeysim
from rekeysim._paths import studies_dir
from rekeysim._plots.drawing import draw
from rekeysim._plots.files import write_chart
from rekeysim._plots.sets import default_charts
from rekeysim._report.section import build_section
from rekeysim._results.study import load_study
from scenarios import simulate

SHORT = ["--repeat=2", "--warmup-period=1s", "--sim-time-limit=5s"]


def charts(folder):
    return default_charts(load_study(folder))


def dots(axes):
    return [container[0].get_xdata()[0] for container in axes.containers]


@pytest.fixture(scope="module")
def plentiful(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plentiful")
    where = '$keys == "plentiful" && ($link == "metro" || $link == "bursty")'
    return folder, simulate(folder, "comparison", "HeadToHead", *SHORT, filter=where).reset_index()


def test_on_metro_fibre_every_protocol_meets_the_goal_and_delivers_all(plentiful):
    runs = plentiful[1].query("link == 'metro'")
    assert runs.protocol.nunique() == 9
    assert (runs.packetsSent == 2 * 100 * 4).all()
    assert (runs.packetsDeciphered + runs.packetsInFlight == runs.packetsSent).all()
    assert list(runs.keyChanges) == pytest.approx([2 * 10 * 4] * 18, abs=2)


def test_the_key_that_each_protocol_spends_follows_from_its_key_lengths(plentiful):
    # A period holds 10 datagrams each way. Rapid Rekeying also draws a salt of 32 bits for each key.
    key_bits = {"rrpUdp": 2 * 288, "ipseq": 2 * 256, "ikev2Ppk": 256, "mkmp": 512, "ikev2": math.nan}
    key_bits |= {"ikev2MlKem": math.nan, "ikev2MlKemPpk": 256}
    ratios = plentiful[1].query("link == 'metro'").groupby("protocol").dataBitsPerKeyBit.mean()
    for protocol, bits in key_bits.items():
        assert ratios[protocol] == pytest.approx(20 * 8 * 1258 / bits, rel=0.03, nan_ok=True), protocol


def test_the_figures_hold_the_means_with_control_traffic_as_a_rate(plentiful):
    folder, runs = plentiful
    drawn = charts(folder).by_name
    assert set(drawn) == {"comparison", "loss", "delivery", "key-age", "overhead"}
    means = runs.groupby(["link", "protocol"])[["decipheredRatio", "keyAge", "controlBytes"]].mean()
    numbers = drawn["overhead"].numbers.set_index(["link", "protocol"])
    assert dict(numbers["mean"]) == pytest.approx(dict(8 * means.controlBytes / 4))

    # There are no runs with an outage, so its panels are left out.
    age, control = draw(drawn["comparison"]).axes
    [delivery] = draw(drawn["delivery"]).axes
    means = means.loc[numbers.index]
    assert dots(delivery) == pytest.approx(list(100 * means.decipheredRatio))
    assert dots(age) == pytest.approx(list(means.keyAge))
    assert dots(control) == pytest.approx(list(8 * means.controlBytes / 4 / 1000))
    labels = [label.get_text() for label in delivery.get_yticklabels()]
    bands = [labels[round(container[0].get_ydata()[0])] for container in delivery.containers]
    assert dict(zip(means.index, bands, strict=True))["bursty", "ipseq"] == "IPSeQ"


def test_results_without_the_loss_from_rekeying_get_their_figures(plentiful):
    scalars = rekeysim.read_scalars(plentiful[0])
    drawn = charts(scalars[scalars["name"] != "rekeyingLossRatio"]).by_name
    assert set(drawn) == {"comparison", "delivery", "key-age", "overhead"}


def test_every_protocol_has_the_same_reserve_when_the_supply_stops(tmp_path):
    where = '$link == "metro" && $keys == "outage" && $protocol != "ikev2" && $protocol != "ikev2MlKem"'
    options = ["--repeat=1", "--warmup-period=1s", "--sim-time-limit=5.05s"]
    runs = simulate(tmp_path, "comparison", "HeadToHead", *options, filter=where)
    assert list(runs.keyBitsStored) == pytest.approx([128000] * 7, abs=600)


def test_the_tradeoff_holds_all_to_the_limit_and_draws_the_setting_that_lost_least(tmp_path):
    where = '$link == "wan" && $keyAgeLimit == 100 && $keysAhead < 100'
    runs = simulate(tmp_path, "comparison", "Tradeoff", *SHORT, filter=where).reset_index()
    assert runs.keyAgeMax.between(0.02, 0.1).all()
    means = runs.groupby(["protocol", "rekeyAt"], sort=False).rekeyingLossRatio.mean()
    least = means.groupby("protocol").min()
    assert least["rrpUdp"] == 0 < least["ikev2"] < means["ikev2"].max()

    chart = charts(tmp_path).by_name["tradeoff"]
    numbers = pd.read_csv(write_chart(chart, tmp_path, "tradeoff")[2]).set_index("protocol")
    assert dict(numbers.query("age == 'limit'")["mean"]) == pytest.approx(dict(least))
    # By mean age, a setting is drawn unless another has younger keys and no more loss.
    ike = runs.query("protocol == 'ikev2'").groupby("rekeyAt")[["keyAge", "rekeyingLossRatio"]].mean()
    unbeaten = {at for at, row in ike.iterrows() if (ike <= row).all(axis=1).sum() == 1}
    assert set(numbers.query("age == 'mean'").rekeyAt[["ikev2"]]) == unbeaten < set(ike.index)

    axes, _ = draw(chart).axes
    [none_seen] = (label.get_position()[1] for label in axes.get_yticklabels() if "none" in label.get_text())
    heights = sorted(line.get_ydata()[0] for line in axes.lines)
    assert heights == pytest.approx(sorted(least.replace(0, none_seen)))


def test_a_mean_with_runs_that_did_not_recover_is_marked_as_a_bound(tmp_path):
    # With so long a timeout, IKEv2 is still waiting to repeat its request when the run ends.
    where = '$link == "metro" && $disturbance == "longCut" && ($protocol == "ikev2" || $protocol == "rrpUdp")'
    options = ["--repeat=1", "--sim-time-limit=50s", "--**.rekeying.retransmitTimeout=100s"]
    runs = simulate(tmp_path, "comparison", "Recovery", *options, filter=where).reset_index()
    assert dict(zip(runs.protocol, runs.recovered, strict=True)) == {"ikev2": 0, "rrpUdp": 1}
    figure = draw(charts(tmp_path).by_name["recovery"])
    [arrow] = (text for text in figure.axes[0].texts if isinstance(text, Annotation))
    assert arrow.xy[0] == pytest.approx(50 - 30.01, abs=0.015)
    assert "lower bound" in figure.legends[0].get_title().get_text()
    [picture] = build_section(load_study(tmp_path), []).pictures
    assert picture.caption == "Recovery time of each protocol on each link"


def test_a_stall_that_comes_seconds_after_a_short_cut_counts_as_not_yet_recovered(tmp_path):
    # The cut from 10 s to 12 s takes a request, repeated at 22 s. Data flows until the SA expires at 20 s.
    where = '$link == "metro" && $disturbance == "shortCut" && $protocol == "ikev2"'
    options = ["--repeat=1", "--sim-time-limit=40s", "--**.rekeying.retransmitTimeout=12s"]
    [run] = simulate(tmp_path, "comparison", "Recovery", *options, filter=where).to_dict("records")
    assert run["recovered"] == 1
    assert run["recoveryTime"] == pytest.approx(22 - 12, abs=0.11)


def test_all_protocols_meet_the_same_bursts(plentiful):
    lost = plentiful[1].query("link == 'bursty'").groupby("repetition").packetsLostOnLink
    # A control packet ahead in the queue can push a datagram across the edge of a burst.
    assert (lost.max() - lost.min() <= 1).all()
    assert lost.min().max() > 10


def test_the_frontier_puts_a_protocol_without_qkd_key_at_infinity(tmp_path):
    where = '$link == "metro" && $keyPeriod >= 50 && ($protocol == "ikev2" || $protocol == "ipseq")'
    simulate(tmp_path, "comparison", "Frontier", *SHORT, filter=where)
    drawn = charts(tmp_path)
    assert not any("NaN" in warning for warning in drawn.warnings)
    [axes] = draw(drawn.by_name["frontier"]).axes
    ipseq, ikev2 = (container[0] for container in axes.containers)
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert list(ikev2.get_xdata()) == [ticks["∞"]] * 2
    assert list(ipseq.get_xdata()) == pytest.approx([n * 8 * 1133 / 256 for n in (10, 100)], rel=0.01)
    assert list(ikev2.get_ydata()) == pytest.approx([3.6, 3.6], rel=0.01)


def charts_of_edited_copy(folder, old, new, config, where):
    shutil.copy(studies_dir() / "common.ini", folder)
    ini = folder / "comparison.ini"
    ini.write_text((studies_dir() / ini.name).read_text().replace(old, new))
    simulate(folder / "results", str(ini), config, *SHORT, "--repeat=1", filter=where)
    return charts(folder / "results").by_name


def test_a_further_variable_gets_ordinary_figures_and_is_not_drawn_over(tmp_path):
    where = '$link == "metro" && $keyPeriod == 500 && $protocol == "mkmp"'
    drawn = charts_of_edited_copy(tmp_path, "= 1125B", "= ${size=500, 1125}B", "Frontier", where)
    assert "Frontier-goodput" in drawn
    assert "frontier" not in drawn


def test_a_further_key_supply_gets_its_panel_and_a_point_without_runs_says_so(tmp_path):
    where = '$link == "metro" && $protocol == ($keys == "mine" ? "mkmp" : $keys == "outage" ? "ipseq" : "")'
    drawn = charts_of_edited_copy(tmp_path, '"scarce", "outage"}', '"outage", "mine"}', "HeadToHead", where)
    panels = draw(drawn["delivery"]).axes
    assert [axes.get_title() for axes in panels] == ["Key outage", "mine"]
    for axes in panels:
        assert dots(axes) == [pytest.approx(100, abs=0.3)]
        assert [text.get_text() for text in axes.texts] == ["no runs"]


@pytest.mark.inet
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path):
    options = ["--repeat=1", "--warmup-period=1s", "--sim-time-limit=3s"]
    where = '$keys == "plentiful" && $link == "wan"'
    embedded, inet = (
        simulate(tmp_path / engine, "comparison", "HeadToHead", *options, engine=engine, filter=where)
        for engine in ("embedded", "inet")
    )
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)

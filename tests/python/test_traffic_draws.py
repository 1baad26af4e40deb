"""Random sizes, rates and intervals of the traffic sources: once a run, or for each packet."""

import re

import pytest

from config_files import check, extend_rrp, write
from rekeysim._config import draw_warnings, load_study
from rekeysim._errors import RekeysimError
from scenarios import simulate

MIX = "*.alice.app[0].messageLength = bernoulli(0.75) == 1 ? 100B : 1300B"
PING = '*.alice.numApps = 2\n*.alice.app[1].typename = "PingSource"\n*.alice.app[1].destAddress = "bob"\n'
CLEAN = """sim-time-limit = 20s
**.link.dropProbability = 0
**.rekeying.keyInterval = 1s
*.alice.app[0].dataRate = 320kbps
"""


def warnings_of(folder, lines):
    return draw_warnings(extend_rrp(folder, lines).runs())


def scalars_of(folder, lines):
    folder.mkdir(exist_ok=True)
    study = extend_rrp(folder, f"{lines}\n{CLEAN}")
    return simulate(folder / "results", str(study.ini_path), "Mine", "--repeat=4")


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (MIX, r"study\.ini:3: .* not for each packet\. Set \*\.alice\.app\[0\]\.drawPerPacket = true"),
        (f"{MIX}\n**.link.drawPerPacket = true", "messageLength"),
        ("**.dataRate = uniform(1kbps, 2kbps)", r"Set \*\*\.app\[\*\]\.drawPerPacket"),
        ("**.messageLength = ${size=100B, intuniform(1B, 9B), intuniform(1B, 20B)}", r"intuniform\(1B, 9B\)"),
        ("**.messageLength = 1B * binomial(1000, 0.5)", "binomial"),
        (PING + "*.alice.app[1].sendInterval = uniform(1s, 2s)", "sendInterval"),
        ('**.rekeying.typename = "Mkmp"\n**.keyInterval = exponential(1s)', "each key"),
        (PING.replace("PingSource", "HandshakeForger") + "**.requestRate = uniform(1, 2)", "each request"),
    ],
)
def test_a_draw_once_a_run_gets_one_warning(tmp_path, lines, warning):
    (found,) = warnings_of(tmp_path, lines)
    assert re.search(warning, found)


@pytest.mark.parametrize(
    "lines",
    [
        f"{MIX}\n*.alice.app[0].drawPerPacket = true",
        f"{MIX}\n*.alice.app[0].drawPerPacket = false",
        f"**.messageLength = 100B\n{MIX}",
        f'{MIX}\n*.alice.app[0].typename = "UdpBasicApp"',
        "**.messageLength = 1 > 2 ? intuniform(1B, 9B) : 100B",
        "**.startTime = uniform(0s, 1s)",
    ],
)
def test_no_warning_where_the_draw_is_as_expected(tmp_path, lines):
    assert warnings_of(tmp_path, lines) == []


def test_a_source_in_a_network_of_the_user_gets_the_warning(tmp_path):
    lines = '[General]\nnetwork = Own\n*.pc[*].app[0].typename = "UdpTrafficSource"\n'
    study = load_study(write(tmp_path, lines + "**.messageLength = intuniform(1B, 9B)"), "General")
    assert ["once a run" in each for each in draw_warnings(study.runs())] == [True]


def test_run_prints_the_warning(cli, tmp_path):
    study = extend_rrp(tmp_path, MIX)
    done = cli("run", study.ini_path, "-c", "Mine", "--repeat=1", "--sim-time-limit=1s")
    assert done.returncode == 0
    assert "drawn once a run" in done.stderr


def test_a_mix_drawn_for_each_packet_has_its_mean_size_in_every_run(tmp_path):
    runs = scalars_of(tmp_path, f"{MIX}\n*.alice.app[0].drawPerPacket = true")
    # 40,000 bytes a second, at a mean of 400 with a deviation of 520. This allows four standard errors.
    assert list(runs.packetsSent) == pytest.approx([2000] * 4, rel=4 * 1.3 / 2000**0.5)
    assert list(runs.goodput) == pytest.approx([320e3] * 4, rel=0.01)


def test_a_reference_sees_the_draw_of_the_run(tmp_path):
    lines = f"{MIX}\n*.alice.app[0].dataRate = 80bps * dropUnit(this.messageLength)"
    assert list(scalars_of(tmp_path, lines).packetsSent) == pytest.approx([200] * 4, abs=1)


@pytest.mark.parametrize("pattern", ["constant", "poisson", "onOff"])
def test_the_switch_changes_nothing_for_constants(tmp_path, pattern):
    once, each = (
        scalars_of(tmp_path / switch, f'**.pattern = "{pattern}"\n*.alice.app[0].drawPerPacket = {switch}')
        for switch in ("false", "true")
    )
    assert once.equals(each)


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("**.dataRate = simTime() < 1s ? 1kbps : 2kbps", "Set drawPerPacket = true"),
        ("**.startTime = simTime() + 1s\n**.drawPerPacket = true", "does not depend on time"),
    ],
)
def test_the_time_is_refused_in_what_is_read_once(tmp_path, line, mend):
    with pytest.raises(RekeysimError, match=f"read once.*{mend}"):
        check(extend_rrp(tmp_path, line))

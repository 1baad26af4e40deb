"""The checks before a sweep."""

import re

import pytest

from config_files import check, extend_rrp, plan_value, write
from rekeysim._config import check_keys, draw_warnings, list_configs, load_study, shadow_warnings
from rekeysim._errors import RekeysimError
from rekeysim._paths import studies_dir

WRONG_ON_BOTH = {
    "**.rekeying.installedSAs = 5": r"matches no parameter.*Did you mean \*\*\.rekeying\.installedSas\?",
    "**.rekeying.keyInterval = 100": "lacks its unit.* ms",
    "**.rekeying.keyInterval = 1Mbps": "Mbps cannot be converted to s",
    "**.link.dropProbability = 1s": "Remove the unit",
    "**.link.dropProbability = 5%": "0.05",
    "**.link.dropProbability = 0,05": "decimals with a point",
    "**.link.dropProbability = simTime() > 1s ? 1 : 0": "read once.*Set drawPerPacket = true",
    "**.rekeying.keepaliveTimeout = 1s + simTime()": "read once.*does not depend on time",
    "**.link.datarate = 1.5Mbit/s": "Write Mbps",
    "**.link.dropProbability = nan": "not a number",
    "**.rekeying.installedSas = 0": "0 is out of range. Make installedSas at least 1 and at most 100000",
    "**.rekeying.installedSas = ${5, 15, 0}": "= 0: 0 is out of range",
    "**.rekeying.installedSas = 30/2": "integer",
    '**.rekeying.installedSas = "5"': "without quotes",
    "**.rekeying.installedSas = this.maxCatchUp": "depends on itself",
    "**.rekeying.maxCatchUp = this.instaledSas": r"Did you mean installedSas\?",
    "**.rekeying.advanceOnData = True": r"Did you mean true\?",
    "**.rekeying.advanceOnData = 1": "true or false",
    "**.link.dropProbability = 5": "5 is out of range",
    "**.link.dropProbability = uniform(0, 5)": "its draws, 0 to 5, leave the range",
    "**.link.dropProbability = 2 + exponential(1)": "leave the range",
    "**.link.delay = 10ms - uniform(0ms, 20ms)": "-0.01s to 0.01s",
    "**.rekeying.controlTransport = udp": 'Write "udp"',
    "**.rekeying.dataSuite = null-sha256": 'Write "null-sha256"',
    "**.rekeying.controlTransport = \u201cudp\u201d": "ASCII",
    '**.rekeying.controlTransport = "UDP"': r'Did you mean "udp"\?',
    '*.qkd.typename = "RapidRekeying"': "cannot stand at qkd",
    "*.qkd.keyRate = 1kbps": 'qkd is of type UnlimitedKeySource.*"ConstantRateKeySource"',
    '*.alice.rekeying.peer = "carol"': r"no effect: .*PointToPoint\.ned:\d+ fixes alice\.rekeying\.peer",
    '*.alice.ipsec.typename = "Other"': "fixed in NED",
    "*.alice.numApps = 2": r"alice\.app\[1\] has no type",
    '*.bob.app[0].typename = "UdpTrafficSource"': r"bob\.app\[0\]\.destAddress has no value",
    "*.alice.app[0].destAddress = default": "has no value and no default",
    "**.rekeying.installedSas = ask": "cannot ask",
    "warmup-period = 10min": "600s is not below the sim-time-limit of 600s",
    "sim-time-limit = 60": "lacks its unit",
    "sim-time-limt = 60s": r"Did you mean sim-time-limit\?",
    "vector-recording = true": r"Write \*\*\.vector-recording",
    "**.vector-recoding = true": r"Did you mean vector-recording\?",
    "*.qkd.rng-0 = 8": "num-rngs is 8",
    "seed-8-mt = 1": "num-rngs is 8",
    "seed-set = 0.5": "integer",
    "network = rekeysim.simulations.PointToPiont": r"Did you mean rekeysim\.simulations\.PointToPoint\?",
    'description = "x"\n  **.link.delay = 1ms': "is indented",
    "**.link.delay\xa0= 1ms": "no-break space",
    "**.{a.delay = 1ms": "not closed",
}

WRONG_ON_EMBEDDED = {
    "network = my.Network": "the network my.Network",
    '*.bob.app[0].typename = "UdpBasicApp"': "UdpBasicApp",
    '**.ppp[*].queue.typename = "RedDropperQueue"': "RedDropperQueue",
    '**.tcp.typename = "TcpLwip"': "Tcp",
    "**.tcp.sackSupport = true": "sackSupport other than false",
    '**.tcp.tcpAlgorithmClass = "TcpReno"\n**.tcp.minRexmitTimeout = 0.2s': "tcpAlgorithmClass other than",
    "**.queue.packetCapacity = -1": "out of range on the embedded engine",
    "**.ipv4.ip.timeToLive = 3": "timeToLive matches no parameter",
    "**.tcp.nagleEnable = false": r"Did you mean \*\*\.tcp\.nagleEnabled\?",
    "*.alise.app[0].dataRate = 1Mbps": r"Did you mean \*\.alice\.app\[0\]\.dataRate\?",
    "*.rekeying.installedSas = 5": r"Did you mean \*\.\w+\.rekeying\.installedSas\?",
    "*.alice.app[1].dataRate = 1Mbps": "matches no parameter",
    "**.masterKey.vector-recording = true": "masterKey:vector",
    "**.link.delay = gamma_d(2, 1ms)": "gamma_d",
    'rng-class = "cLCG32"': "rng-class",
    "cpu-time-limit = 10s": "cpu-time-limit",
    "**.vector-recording-intervals = 1..2": "vector-recording-intervals",
    "my-library-option = 1": "my-library-option",
}

RIGHT = [
    "**.link.delay = exponential(10ms)",
    "**.link.delay = normal(10ms, 1ms)",
    "**.rekeying.keyInterval = 100us",
    "**.rekeying.installedSas = 5\n**.rekeying.installedSas = 0",
    '**.tcp.sackSupport = false\n**.tcp.tcpAlgorithmClass = "TcpReno"',
    "cmdenv-express-mode = false\nqtenv-default-run = 1\n**.cmdenv-log-level = off",
    'rng-class = "cMersenneTwister"',
    "**.cwnd:vector.vector-recording = false",
    "*.alice.numApps = 0",
    "*.qkd.typename = ConstantRateKeySource",
    '*.alice.app[0].typename = "UdpTrafficSink"',
]
SOME_RUNS = '*.qkd.typename = ${source="UnlimitedKeySource", "ConstantRateKeySource"}\n*.qkd.keyRate = 1kbps'


def refusal(study, engine):
    with pytest.raises(RekeysimError) as error:
        check(study, engine)
    return str(error.value)


@pytest.mark.parametrize("engine", ["embedded", "inet"])
@pytest.mark.parametrize("lines", WRONG_ON_BOTH)
def test_mistake_is_refused_with_line_cause_and_mend(tmp_path, lines, engine):
    message = refusal(extend_rrp(tmp_path, lines), engine)
    assert re.fullmatch(r"\S*study\.ini:3: .+\. [A-Za-z].+[.?]", message)
    assert re.search(WRONG_ON_BOTH[lines], message)


@pytest.mark.parametrize("lines", WRONG_ON_EMBEDDED)
def test_what_only_inet_may_have_is_left_to_inet(tmp_path, lines):
    study = extend_rrp(tmp_path, lines)
    check(study, "inet")
    assert re.search(
        rf"study\.ini:3: .*{WRONG_ON_EMBEDDED[lines]}.*--engine inet", refusal(study, "embedded")
    )


@pytest.mark.parametrize("lines", RIGHT)
def test_sound_lines_are_accepted(tmp_path, lines):
    study = extend_rrp(tmp_path, lines)
    check(study, "embedded")
    check(study, "inet")
    assert plan_value(study.runs()[0], "bob", "numApps") == "1"


@pytest.mark.slow
@pytest.mark.parametrize("ini", sorted(set(studies_dir().glob("*.ini")) - {studies_dir() / "common.ini"}))
def test_shipped_studies_are_sound(ini):
    for config in list_configs(ini):
        study = load_study(ini, config, ["--repeat=1"])
        if ini.stem != "encryptors":
            check(study, "embedded")
        check(study, "inet")
        assert study.runs()[-1].seed_set == 0


def test_parameter_of_only_some_runs_is_accepted_even_if_the_filter_drops_those(tmp_path):
    study = extend_rrp(tmp_path, SOME_RUNS)
    check(study, runs="0")
    assert plan_value(study.runs()[1], "qkd", "keyRate") == "1000.0"


def test_general_line_is_accepted_if_any_config_uses_it(tmp_path):
    general = "[General]\n*.qkd.pulseRate = 1MHz\n"
    check(extend_rrp(tmp_path, f'{general}[Other]\n*.qkd.typename = "Bb84KeySource"'))
    assert "study.ini:4: *.qkd.pulseRate matches no" in refusal(extend_rrp(tmp_path, general), "embedded")


def test_override_is_blamed_on_the_command_line(tmp_path):
    study = extend_rrp(tmp_path, "", ["--**.installedSa=5"])
    assert refusal(study, "embedded").startswith("command line: **.installedSa matches no parameter")


@pytest.mark.parametrize(
    ("lines", "message"),
    [("constraint = false", "has no runs"), ("seed-0-mt = ${1000000..1000002}", "would share a result file")],
)
def test_sweep_must_have_distinct_runs(tmp_path, lines, message):
    assert message in refusal(extend_rrp(tmp_path, lines), "embedded")


def test_embedded_engine_needs_a_time_limit(tmp_path):
    study = load_study(write(tmp_path, f"include {studies_dir() / 'common.ini'}\n[A]\n"), "A")
    check(study, "inet")
    assert "study.ini:2: config A has no sim-time-limit" in refusal(study, "embedded")


PROBE = [("Net", "size"), ("Net.host[0].app[0]", "sendInterval"), ("Net.host[0].tcp", "mss")]


def own_run(folder, lines):
    return load_study(write(folder, f"[General]\nnetwork = Net\n{lines}\n"), "General").runs()[0]


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("**.app[*].sendIntervall = 1s", "**.app[*].sendInterval"),
        ("*.hots[*].tcp.mss = 1", "*.host[*].tcp.mss"),
        ("*.host[1].tcp.mss = 1", "*.host[0].tcp.mss"),
        ("**.tpc.rng-0 = 0", "**.tcp.rng-0"),
    ],
)
def test_probe_finds_a_key_that_matches_nothing(tmp_path, line, mend):
    with pytest.raises(RekeysimError, match=rf"study\.ini:3: .*Did you mean {re.escape(mend)}\?"):
        check_keys(own_run(tmp_path, line), PROBE)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("**.app[0].localPort = 1", '**.app[0].typename = ${"UdpBasicApp", "UdpSink"}'),
        (
            "**.app[0].localPort = 1",
            '**.app[0].typename = "UdpBasicApp"\n[B]\n**.app[*].typename = "UdpSink"',
        ),
        ("*.host[1].tcp.mss = 1", "*.size = ${1, 2}"),
    ],
)
def test_probe_excuses_a_key_that_other_runs_may_use(tmp_path, line, reason):
    check_keys(own_run(tmp_path, f"{line}\n{reason}"), PROBE)
    with pytest.raises(RekeysimError, match="matches no parameter"):
        check_keys(own_run(tmp_path, line), PROBE)


def test_probe_finds_a_key_that_ned_overrules(tmp_path):
    ini = write(tmp_path, '[A]\nnetwork = rekeysim.simulations.PointToPoint\n**.peer = "carol"\n')
    with pytest.raises(RekeysimError, match=r"study\.ini:3: \*\*\.peer has no effect"):
        check_keys(load_study(ini, "A").runs()[0], [("PointToPoint.bob.rekeying", "peer")])


@pytest.mark.parametrize(
    ("config", "override", "variables"),
    [
        ("TableIII", "--**.installedSas=5", ["installedSas"]),
        ("TableIII", "--*.bob.rekeying.keyInterval=1s", ["keyInterval"]),
        ("Transport", '--**.controlTransport="udp"', ["control"]),
        ("TableIII", "--**.link.delay=1ms", []),
    ],
)
def test_a_label_that_an_override_falsifies_gets_a_warning(config, override, variables):
    warnings = shadow_warnings(load_study("rrp", config, [override]).runs()[0])
    assert [re.search(r"rrp\.ini:\d+: .* labelled with \$(\w+)", text)[1] for text in warnings] == variables


@pytest.mark.parametrize(
    "line", ["**.installedSas = 70", "sim-time-limit = 20s", "**.rekeying.*.vector-recording = true"]
)
def test_a_line_that_its_own_section_outranks_gets_a_warning(tmp_path, line):
    earlier = "[General]\nsim-time-limit = 1s\n**.rekeying.installedSas = 5"
    text = f"include {studies_dir() / 'common.ini'}\n{earlier}\n{line}\n"
    (warning,) = shadow_warnings(load_study(write(tmp_path, text), "General").runs()[0])
    assert re.search(r"study\.ini:5: .* has no effect", warning)


def test_the_shipped_studies_get_no_warning():
    for file in studies_dir().glob("*.ini"):
        for config in list_configs(file):
            runs = load_study(file, config).runs("0")
            assert shadow_warnings(runs[0]) + draw_warnings(runs) == []


def test_the_common_settings_suit_hosts_without_applications(tmp_path):
    text = f"include {studies_dir() / 'common.ini'}\n[General]\nsim-time-limit = 1s\n"
    check(load_study(write(tmp_path, text), "General"))
    with pytest.raises(RekeysimError, match="matches no module"):
        check(load_study(write(tmp_path, text + "*.alise.app[*].rng-0 = 1\n"), "General"))

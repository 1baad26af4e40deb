"""NED types, precedence, and the plans that come of them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from config_files import check, extend_rrp, opp_run, plan_lines, plan_value, write
from rekeysim._config import explain, library, load_study, lookup, make_plan
from rekeysim._config.ned_syntax import read_ned
from rekeysim._errors import RekeysimError
from rekeysim._paths import ned_dirs

# Modules without submodules need no C++, so plain opp_run can set this network up.
NED = """
moduleinterface ILeaf {}
module Base { parameters:
    int own = default(1);
    int derived = default(1);
    int body = default(1);
    int pattern = default(1);
    int outer = default(1);
    int ini = default(1);
    int locked = default(1);
    int reset = default(1);
    int reference = default(this.ini * 10);
    int size @unit(B) @min(0) @max(1e6) = default(1KiB);
    volatile double wait @unit(s) @mutable = default(uniform(1ms, 2ms));
    string word @enum("a", "b c") = default("b c");
}
module Leaf extends Base like ILeaf { parameters: derived = default(2); }
module Twig extends Base like ILeaf { parameters: own = 7; }
module Host { parameters:
    int count = default(2);
    leaf[*].pattern = default(count + this.count);
    leaf[*].outer = default(4);
    leaf[1].typename = default("Twig");
  submodules:
    leaf[count]: <default("Leaf")> like ILeaf {
        body = default(parent.count + index);
        pattern = default(3);
        locked = parent.count;
    }
}
network Net { parameters:
    **.outer = default(5);
    **.locked = default(5);
  submodules:
    host: Host { leaf[0].ini = default(6); }
}
"""
INI = """
[General]
network = Net
sim-time-limit = 1s
**.reset = default
**.leaf[1..].ini = parent.count + index + own
**.in? = ${n=8, 9}
**.{k-m}*[0..1].reset = 9
**.word = ${w_1="a"}
**.leaf[0].size.param-recording = false
**.leaf[2].typename = Twig
[A]
description = "a \\"b\\" é"
repeat = 2
*.host.count = 1 +
  ${1 + 1}
measurement-label = ${x="a b/c_#é"}
"""
OVERRIDES = ["--**.leaf[0].body=${repetition}", "--**.body=default"]
# What opp_run records for leaf[0] to leaf[2] in run 3.
RECORDED = {
    "own": [1, 7, 7],
    "derived": [2, 1, 1],
    "body": [3, 4, 5],
    "pattern": [6, 6, 6],
    "outer": [5, 5, 5],
    "ini": [9, 11, 12],
    "locked": [3, 3, 3],
    "reset": [1, 1, 1],
    "reference": [90, 110, 120],
}


@pytest.fixture
def add_ned(tmp_path, monkeypatch):
    """Adds a NED file to the project's for one test."""

    def forget():
        library.project_library.cache_clear()
        lookup._build.cache_clear()

    def add(text):
        write(tmp_path, text, "added.ned")
        monkeypatch.setattr(library, "ned_dirs", lambda: (*ned_dirs(), tmp_path))
        forget()

    yield add
    forget()


def result_lines(run, kind):
    return [re.sub(r"\\(.)", r"\1", fields[0]) for fields in plan_lines(run, kind)]


def blocks(lines):
    """Each par line with its attr lines. OMNeT++ writes the modules in another order."""
    return sorted(re.findall(r"^par .*(?:\nattr .*)*", "\n".join(lines), re.M))


def timeless(lines):
    return [re.sub(r"\d{8}-[\d:]{6,8}(-\d+)*|(?<=processid )\d+", "", line) for line in lines]


def test_precedence_of_ned_and_ini(tmp_path, add_ned):
    add_ned(NED)
    run = load_study(write(tmp_path, INI), "A", OVERRIDES).runs()[3]
    found = {name: [int(plan_value(run, f"host.leaf[{i}]", name)) for i in range(3)] for name in RECORDED}
    assert found == RECORDED
    assert run.file_stem == "A-1_+_1,x=a_b#2fc#_###ffffffc3#ffffffa9,n=9,w_1=a-#1"


@pytest.mark.inet(not_on_oldest="OMNeT++ 6.1 has no underscores in iteration variables")
def test_header_and_parameter_records_equal_those_of_opp_run(tmp_path, add_ned, opp_env):
    add_ned(NED)
    ini = write(tmp_path, INI)
    run = load_study(ini, "A", OVERRIDES).runs()[3]
    result = opp_run(opp_env, ini, "A", "-r", "3", *OVERRIDES)
    assert result.returncode == 0, result.stderr
    real = (tmp_path / "results" / f"{run.file_stem}.sca").read_text(encoding="utf-8").split("\n")
    assert timeless(result_lines(run, "header")) == timeless(real[: real.index("") + 1])
    assert blocks(result_lines(run, "record")) == blocks(real)


@pytest.mark.inet(not_on_oldest="INET 4.5 has crcMode for checksumMode")
def test_stand_ins_have_the_types_units_and_defaults_of_inet(tmp_path, opp_env):
    ned = """
        import inet.node.inet.StandardHost;
        network Net { submodules: a: StandardHost; b: StandardHost;
            connections: a.pppg++ <--> ned.DatarateChannel { datarate = 1Mbps; } <--> b.pppg++; }"""
    write(tmp_path, ned, "net.ned")
    source = Path(opp_env["INET_ROOT"], "src")
    ini = write(tmp_path, '[A]\nnetwork = Net\nsim-time-limit = 0s\n**.networkConfiguratorModule = ""\n')
    result = opp_run(opp_env, ini, "A", "-l", str(source / "INET"), "-n", f".{os.pathsep}{source}")
    assert result.returncode == 0, result.stderr
    real = (
        (tmp_path / "results/A-#0.sca").read_text().replace("par Net.a", "par PointToPoint.alice").split("\n")
    )

    ini = write(tmp_path, "[A]\nnetwork = rekeysim.simulations.PointToPoint\nsim-time-limit = 1s\n")
    records = result_lines(load_study(ini, "A").runs()[0], "record")
    ours = {line for line in records if re.match(r"par \w+\.alice(\.tcp|\.ppp\[\S*)? ", line)}
    assert len(ours) > 20
    assert {tuple(line.split()[1:3]) for line in ours - set(real)} == {
        ("PointToPoint.alice", "typename"),
        ("PointToPoint.alice.tcp", "typename"),
        ("PointToPoint.alice.tcp", "minRexmitTimeout"),
    }


def test_new_protocol_needs_only_a_ned_file(tmp_path, add_ned):
    add_ned("""
        package rekeysim.inet;
        simple Novel extends RekeyingProtocolBase like IRekeyingProtocol {
            @core(novel);
            double reach @unit(km) @max(100km) = default(500m);
        }""")
    study = extend_rrp(tmp_path, '**.rekeying.typename = "Novel"')
    check(study)
    assert ["bob.rekeying", "rekeysim::RekeyingModule", "novel", "0"] in plan_lines(study.runs()[0], "module")
    assert ["bob.rekeying", "reach", "0", "-inf", "100.0", "0.5"] in plan_lines(study.runs()[0], "number")


def test_a_protocol_may_extend_another_and_name_its_own_core(tmp_path, add_ned):
    add_ned(
        "package rekeysim.inet; simple Heir extends RapidRekeying like IRekeyingProtocol { @core(heir); }"
    )
    study = extend_rrp(tmp_path, '**.rekeying.typename = "Heir"\n**.rekeying.maxCatchUp = 7')
    check(study)
    assert ["bob.rekeying", "rekeysim::RekeyingModule", "heir", "0"] in plan_lines(study.runs()[0], "module")
    assert float(plan_value(study.runs()[0], "bob.rekeying", "maxCatchUp")) == 7


def test_ned_keeps_comments(tmp_path):
    text = (
        '//\n// A type.\n//\nsimple S {\n  // Above,\n  // twice.\n  int a;\n  string b = "//;"; // beside\n}'
    )
    (ned,) = read_ned(write(tmp_path, text, "s.ned"))
    assert [ned.comment, *(each.comment for each in ned.declarations)] == [
        "A type.",
        "Above,\ntwice.",
        "beside",
    ]


def test_ned_syntax_error_has_its_line(tmp_path):
    with pytest.raises(RekeysimError, match=r"s\.ned:2: cannot read"):
        read_ned(write(tmp_path, "simple S {\n  int a b;\n}", "s.ned"))


def test_seeds_and_streams(tmp_path):
    lines = "seed-set = 3\nseed-1-mt = 4294967297\n*.bob.app[*].rng-0 = 6 + index\nwarmup-period = 1min"
    run = extend_rrp(tmp_path, lines).runs()[0]
    streams = {fields[0]: fields[-1] for fields in plan_lines(run, "module")}
    assert [int(seed) for _, seed in plan_lines(run, "rng")] == [24, 1, 26, 27, 28, 29, 30, 31]
    assert [streams[path] for path in ("bob.pppg$o[0].link", "bob.app[0]", "bob.rekeying")] == ["2", "6", "0"]
    assert plan_lines(run, "time") == [["600.0", "60.0"]]


def test_seed_set_defaults_to_the_run_number(tmp_path):
    runs = load_study(write(tmp_path, "[A]\n*.a = ${1, 2}\nrepeat = 2\n"), "A").runs()
    assert [run.seed_set for run in runs] == [0, 1, 2, 3]


def test_drawn_parameter_precedes_the_one_that_refers_to_it(tmp_path):
    lines = "**.installedSas = 2 * this.maxCatchUp\n**.maxCatchUp = intuniform(2, 9)"
    numbers = plan_lines(extend_rrp(tmp_path, lines).runs()[0], "number")
    assert [
        (f[1], f[-1]) for f in numbers if f[0] == "bob.rekeying" and f[1] in ("installedSas", "maxCatchUp")
    ] == [
        ("maxCatchUp", "intuniform 2 9"),
        ("installedSas", "* 2 @bob.rekeying:maxCatchUp"),
    ]


def test_value_on_its_limit_stays_within_it(tmp_path):
    run = extend_rrp(tmp_path, "**.keyInterval = 100us").runs()[0]
    assert plan_value(run, "bob.rekeying", "keyInterval") == "0.0001"


def test_points_share_no_value_that_depends_on_another_parameter(tmp_path):
    lines = "**.installedSas = 2 * this.maxCatchUp\n**.maxCatchUp = ${3, 4}"
    runs = extend_rrp(tmp_path, lines).runs()
    assert [plan_value(run, "bob.rekeying", "installedSas") for run in runs] == ["6", "8"]


def test_a_text_that_suits_one_parameter_is_checked_anew_for_another(tmp_path):
    check(extend_rrp(tmp_path, "**.installedSas = 7"))
    with pytest.raises(RekeysimError, match="dropProbability = 7: 7 is out of range"):
        check(extend_rrp(tmp_path, "**.link.dropProbability = 7"))


def test_recording_switches(tmp_path):
    lines = """*.metrics.goodput.scalar-recording = true
*.metrics.*.scalar-recording = false
*.bob.rekeying.masterKey.statistic-recording = false
**.masterKey:vector.vector-recording = true
*.alice.numApps.param-recording = true
**.param-recording = false"""
    run = extend_rrp(tmp_path, lines).runs()[0]
    assert plan_lines(run, "scalar") == [["goodput", "goodput", "bps"]]
    assert [f[:2] + f[3:] for f in plan_lines(run, "vector")] == [
        ["alice.rekeying", "masterKey", "", "sample-hold"]
    ]
    assert [line for line in result_lines(run, "record") if line[:3] == "par"] == [
        "par PointToPoint.alice numApps 1"
    ]
    assert not plan_lines(extend_rrp(tmp_path, lines, ["--record-vector-results=false"]).runs()[0], "vector")


def test_plan_escapes_its_fields_and_can_end_in_a_check(tmp_path):
    run = extend_rrp(tmp_path, r'**.policies = "PROTECT;\n\tBYPASS"').runs()[0]
    plan = make_plan(run, Path("a\\b.sca"), Path("c.vec"), result_dir="my results", check_only=True)
    assert plan_value(run, "bob.ipsec", "policies") == r"PROTECT;\n\tBYPASS"
    assert 'header\tattr resultdir "my results"\n' in plan
    odd = make_plan(run, Path(), Path(), result_dir="a\tb\nc\\")
    assert "header\t" + r'attr resultdir "a\\tb\\nc\\\\"' in odd.split("\n")
    assert plan.endswith("\noutput\ta\\\\b.sca\tc.vec\ncheck\n")


def test_two_sweeps_of_one_process_have_different_run_ids():
    first, second = (load_study("rrp", "Quick").runs()[0] for _ in range(2))
    assert result_lines(first, "header")[1] != result_lines(second, "header")[1]


@pytest.mark.parametrize(
    ("path", "name", "expected"),
    [
        (
            "bob.ipsec",
            "policies",
            r'study\.ini:3: \*\*\.policies = "X": it broke, in run 0 .* at bob\.ipsec\. Change this value\.',
        ),
        (
            "bob.ipsec",
            "replayWindow",
            r"Ipsec\.ned:\d+: .* Set \*\.bob\.ipsec\.replayWindow in the ini file\.",
        ),
        ("", "", r"study\.ini:2: run 0 \(\$repetition=0\) failed: it broke\. Repeat it alone with -r 0\."),
    ],
)
def test_engine_error_points_at_the_line_that_set_the_parameter(tmp_path, path, name, expected):
    run = extend_rrp(tmp_path, '**.policies = "X"').runs()[0]
    assert re.search(expected, str(explain(run, path, name, "it broke")))


def test_no_heavy_library_is_imported():
    code = (
        "import sys, rekeysim._config; print(*{'numpy', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

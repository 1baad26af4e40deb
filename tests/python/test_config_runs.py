"""Run numbering, labels and filters. The inet tests show that opp_run gives the expected values."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config_files import opp_run, write
from rekeysim._config import list_configs, load_study
from rekeysim._errors import RekeysimError

# The lines of config A, and its labels. Here a label leaves out the $ signs and a final repetition=0.
SWEEPS = {
    "last loop is innermost": ("*.a=${b=1,2}\n*.b=${3,4}", "b=1, 0=3|b=1, 0=4|b=2, 0=3|b=2, 0=4"),
    "repeat is an expression": ("repeat=1+1", "repetition=0|repetition=1"),
    "loop moves inside what it refers to": (
        "*.a=${i=0..$k}\n*.z=${z=7}\n*.b=${j=$i..${k}}\n*.c=${k=1}",
        "z=7, k=1, i=0, j=0|z=7, k=1, i=0, j=1|z=7, k=1, i=1, j=1",
    ),
    "parallel": ("*.a=${p=5,6,7 ! k}\n*.c=${k=1,2}", "k=1, p=5|k=2, p=6"),
    "parallel to repetition": ("repeat=2\n*.a=${p=5,6 ! repetition}", "repetition=0, p=5|repetition=1, p=6"),
    "range survives rounding": ("*.a=${x=0.1..0.3 step 0.1}", "x=0.1|x=0.2|x=0.3"),
    "range keeps six digits": (
        "*.a=${x=1e6..1e6, 1/3..1, 1234567..1234567}",
        "x=1e+06|x=0.333333|x=1.23457e+06",
    ),
    "empty and falling ranges": ("*.a=${x=3..1, 5,, 2..1 step -1, 1..3 step 0}", "x=5|x=2|x=1"),
    "range drops units": ("*.a=${x=1s..2s}", "x=1|x=2"),
    "nested commas": (
        """*.a=${ x = a  b ,"c,}", f(1,2),[3,4], 'e,f'}""",
        """x=a  b|x="c,}"|x=f(1,2)|x=[3,4]|x='e,f'""",
    ),
    "substitution is textual": ('*.a=${x=1}\n*.b=${y=$x+1,"a${x}b"}', 'x=1, y=1+1|x=1, y="a1b"'),
    "shadowed line still iterates": ("*.a=1\n*.a=${y=3,4}", "y=3|y=4"),
    "constraint divides exactly": ("*.a=${x=1..4}\nconstraint=$x/2>1 && $x%2==1", "x=3"),
    "constraint with units": ("*.a=${x=1s,20ms}\nconstraint=${x}>50ms", "x=1s"),
    "constraint with strings": ('*.a=${x="ab","b"}\nconstraint=$x=~"a*"', 'x="ab"'),
    "nesting order": (
        "*.a=${x=1,2}\n*.b=${y=1}\nrepeat=2\niteration-nesting-order=*,x",
        "y=1, repetition=0, x=1|y=1, repetition=0, x=2|y=1, repetition=1, x=1|y=1, repetition=1, x=2",
    ),
    "continuation lines": ("*.a=${x=1, # one\n\t2, 3\\\n4}", "x=1|x=2|x=34"),
    "backslash continues a comment": ("*.a=${x=1} # \\\n*.b=${y=1,2}", "x=1"),
    "bases in linearised order": (
        "extends=B, C\n[B]\nextends=D\n*.b=${b=1}\n[Config C]\nextends=D\n*.c=${c=1}\n[D]\n*.d=${d=1}",
        "b=1, c=1, d=1",
    ),
}

FAULTS = {
    "*.a=${x=1,2}\n*.b=${x=3}": r":3: .*x is also defined at .*:2",
    "*.a=${x=1,2}\n*.b=${y=5 ! x}": r":3: .*fewer values than x",
    "*.a=${size=1}\n*.b=${sise}": r":3: .*no variable sise\. Did you mean size\?",
    "*.a=${x=$y}\n*.b=${y=$x}": r":2: .*cycle",
    "*.a=${x=${y}}\n*.b=${y=1}": r":2: .*Write \$y",
    "*.a=${repetition=1,2}": r":2: .*predefined",
    "*.a=${(1,2}": r":2: .*do not pair up",
    "*.a=${x=1}\nconstraint=$x": r":3: .*true or false",
    "*.a=${x=1}\niteration-nesting-order=q": r":3: .*no variable q",
    '*.a=${x="1s..2s", ""}': r':2: .*for a range.*"10s\.\." \+ string',
    "repeat=2.5": r":2: .*integer",
    "extends=Basis\n[Base]": r":2: .*Did you mean Base\?",
    "extends=B\n[B]\nextends=A": r":2: .*cycle",
    "extends=B, C\n[B]\n[C]\nextends=B": r":2: .*one order",
    "[Config A]": r":2: .*two sections named A",
    "[Config B c]": r":2: .*not a section heading",
    '*.a="abc': r":2: .*no closing quote",
    "; remark": r":2: .*Start a comment with #",
    "*.a=1\n\n  *.b=2": r":4: .*indent",
    "include missing.ini": r":2: cannot read .*missing\.ini",
}

FILTERS = {
    "0,2..3": [0, 2, 3],
    " 3 , 1-2": [3, 1, 2],
    "$x==2 && $repetition<1": [2],
    "${x}==1 || $runnumber==3": [0, 1, 3],
    "": [0, 1, 2, 3],
}
FILTERED = "[A]\n*.a=${x=1,2}\nrepeat=2\n"


def listing(ini, config="A", overrides=()):
    return [f"Run {run.number}: {run.label}" for run in load_study(ini, config, overrides).runs()]


def opp_listing(env, ini, config="A", overrides=()):
    result = opp_run(env, ini, config, "-q", "runs", *overrides)
    return None if result.returncode else [line for line in result.stdout.splitlines() if line]


def expected_listing(labels):
    full = [label if "repetition" in label else f"{label}, repetition=0" for label in labels.split("|")]
    return [f"Run {n}: " + re.sub(r"(^|, )(?=\w+=)", r"\1$", label) for n, label in enumerate(full)]


@pytest.mark.parametrize("case", SWEEPS)
def test_sweep(tmp_path, case):
    lines, labels = SWEEPS[case]
    assert listing(write(tmp_path, f"[A]\n{lines}\n")) == expected_listing(labels)


FRAGMENT = "*.a=${a=1,2}\ninclude part.ini\n*.c=${c=4}\n[A]\n*.d=${d=5}\n[General]\n*.e=${e=6}\n"
FRAGMENT_RUNS = expected_listing("d=5, a=1, b=3, c=4, e=6|d=5, a=2, b=3, c=4, e=6")


def test_lines_above_the_first_section_are_general(tmp_path):
    write(tmp_path, "*.b=${b=3}\n[B]\n", "part.ini")
    assert listing(write(tmp_path, FRAGMENT)) == FRAGMENT_RUNS


@pytest.mark.inet
def test_opp_run_takes_them_as_general_too(tmp_path, opp_env):
    write(tmp_path, "*.b=${b=3}\n[B]\n", "part.ini")
    assert opp_listing(opp_env, write(tmp_path, FRAGMENT)) == FRAGMENT_RUNS


@pytest.mark.parametrize("lines", FAULTS)
def test_faulty_file_is_refused_at_its_line(tmp_path, lines):
    with pytest.raises(RekeysimError, match=r"study\.ini" + FAULTS[lines]):
        load_study(write(tmp_path, f"[A]\n{lines}\n"), "A")


@pytest.mark.parametrize("selection", FILTERS)
def test_filter(tmp_path, selection):
    runs = load_study(write(tmp_path, FILTERED), "A").runs(selection)
    assert [run.number for run in runs] == FILTERS[selection]


@pytest.mark.parametrize(
    ("selection", "message"),
    [("$x==9", "selects none"), ("2..9", "no run 9"), ("0 1", "cannot read"), ("x==1", r"with its \$")],
)
def test_bad_filter(tmp_path, selection, message):
    with pytest.raises(RekeysimError, match=f"^command line: run filter .*{message}"):
        load_study(write(tmp_path, FILTERED), "A").runs(selection)


@pytest.mark.inet
def test_opp_run_gives_the_expected_values(tmp_path, opp_env):
    for lines, labels in SWEEPS.values():
        assert opp_listing(opp_env, write(tmp_path, f"[A]\n{lines}\n")) == expected_listing(labels), lines
    for lines in FAULTS:
        assert opp_listing(opp_env, write(tmp_path, f"[A]\n{lines}\n")) is None, lines
    for selection, numbers in FILTERS.items():
        result = opp_run(opp_env, write(tmp_path, FILTERED), "A", "-q", "runnumbers", "-r", selection)
        assert [int(number) for number in result.stdout.split()] == numbers


@pytest.mark.inet
@pytest.mark.parametrize("config", list_configs("rrp"))
def test_shipped_configs_list_as_in_opp_run(opp_env, config):
    ini = load_study("rrp", config).ini_path
    assert listing(ini, config, ["--repeat=2"]) == opp_listing(opp_env, ini, config, ["--repeat=2"])


@st.composite
def ini_files(draw):
    """Loops that may refer to each other in any order, spread over sections with several bases."""
    names = draw(st.lists(st.sampled_from(["a", "b", "rate", "n_1"]), unique=True, max_size=4))
    number = st.sampled_from(["0", "1", "2", "3", "0.5", "-1", "1e0", "3/2"])
    sections = {name: [] for name in draw(st.permutations(["A", "B", "C", "General"]))}
    for place, name in enumerate([*names, *[""] * draw(st.integers(0, 2))]):
        earlier = names[:place]
        references = [form % each for each in earlier for form in ("($%s)", "$%s", "${%s}")]
        end = st.one_of(number, st.sampled_from(references)) if references else number
        step = st.sampled_from(["", " step 2", " step 0.7", " step -1"])
        item = st.one_of(end, end, st.builds("{}..{}{}".format, end, end, step))
        body = draw(st.sampled_from([",", " , "])).join(draw(st.lists(item, min_size=1, max_size=2)))
        leader = draw(st.sampled_from([""] * 8 + [f" ! {each}" for each in (*earlier, "repetition")]))
        line = f"**.p{place} = ${{{name}{'=' * bool(name)}{body}{leader}}}s # c"
        sections[draw(st.sampled_from(list(sections)))].insert(draw(st.integers(0, 3)), line)
    options = [f"repeat = {draw(st.integers(1, 2))}"]
    if names:
        order = draw(st.lists(st.sampled_from([*names, "*", "repetition"]), unique=True, min_size=1))
        options += [f"iteration-nesting-order = {','.join(order)}"]
        options += [f"constraint = (${draw(st.sampled_from(names))}) + $repetition != {draw(number)}"]
    for option in options:
        sections.get(draw(st.sampled_from([*sections, "nowhere"])), []).append(option)
    sections["A"].append("extends = " + draw(st.sampled_from(["B, C", "C, B", "B C General"])))
    sections["B"] += draw(st.sampled_from([[], [], ["extends = C"]]))
    return "".join(f"[{name}]\n" + "".join(f"{line}\n" for line in lines) for name, lines in sections.items())


@pytest.mark.inet(not_on_oldest="OMNeT++ 6.1 has no underscores in iteration variables")
def test_generated_files_list_as_in_opp_run(tmp_path, opp_env):
    @settings(max_examples=100, derandomize=True, database=None, deadline=None)
    @given(ini_files())
    def compare(text):
        ini = write(tmp_path, text)
        try:
            ours = listing(ini)
        except RekeysimError:
            ours = []
        # Whether a fault is noticed in a sweep without runs depends on the order of the work.
        assert ours == (opp_listing(opp_env, ini) or [])

    compare()


def test_table_iii_run():
    runs = load_study("rrp", "TableIII").runs()
    run = runs[31]
    assert len(runs) == 4 * 4 * 4 * 30
    assert (run.number, run.repetition, run.seed_set) == (31, 1, 1)
    assert list(run.itervars.items()) == [("installedSas", "5"), ("keyInterval", "25"), ("dataRate", "1.5")]
    assert run.file_stem == "TableIII-installedSas=5,keyInterval=25,dataRate=1.5-#1"
    assert (run.option("sim-time-limit"), run.option("warmup-period")) == ("600s", None)


@pytest.mark.parametrize(
    "lines",
    [
        "*.a=${1..1e12}",
        "*.a=${1..inf}",
        "*.a=${1..1000} ${1..1000} ${1..1000}",
        "*.a=${n=1..10000} ${1..$n}",
        "*.a=${n=1} ${1..1e12 ! n}",
        "repeat=1000000000000",
    ],
)
def test_huge_sweep_is_refused(tmp_path, lines):
    with pytest.raises(RekeysimError, match=r"study\.ini:2: .*limit of 1,000,000 runs"):
        load_study(write(tmp_path, f"[A]\n{lines}\n"), "A")


def test_unclosed_iteration_is_refused_although_opp_run_reads_it(tmp_path):
    with pytest.raises(RekeysimError, match=r"study\.ini:2: .*not closed"):
        load_study(write(tmp_path, "[A]\n*.a = ${1, 2ms\n"), "A")

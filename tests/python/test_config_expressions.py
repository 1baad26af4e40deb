"""Expressions. The inet test shows that opp_run gives the expected values."""

import re

import pytest

from config_files import opp_run, write
from rekeysim._config.entries import Fault, Unsupported
from rekeysim._config.expressions import evaluate, evaluate_constant
from rekeysim._config.values import cast

# A parameter's type and unit, an expression, and the value that OMNeT++ records, or ! if it refuses.
TABLE = r"""
double     | 7/2                       | 3.5
int        | 6/2                       | !
int        | -7%3                      | -1
double     | 7.5%2                     | !
int        | -2^2                      | 4
int        | 2^3^2                     | 512
double     | 2^-1                      | !
double     | 2.0^-1                    | 0.5
int        | 1+2*3-4-5                 | -2
int        | 1e3                       | !
int        | 0x10+010                  | 26
double     | -1/0                      | -inf
int        | int(-2.7)                 | -3
int        | floor(2.7)                | !
int        | min(1,2.0)                | 1
int        | max(1,2.0)                | !
int        | fabs(-2)                  | !
int        | uniform(3,3)              | !
int        | 9223372036854775807+1     | !
double     | 9007199254740993          | !
int        | true                      | !
int        | 1<<3|1                    | 9
int        | ~1&7                      | 6
int        | false ? 1 : true ? 2 : 3  | 2
double     | pow(2,3)+fmod(7,2)        | 9
double     | log10(100)*sqrt(2)        | 2.82843
double     | exp(1)+ceil(.5)+cos(0)    | 4.71828
double     | 5.                        | !
double     | 1,5                       | !
double     | +1                        | !
double     | 1s                        | !
double     | uniform(2,1)              | !
double     | intuniform(1.0,2)         | !
double     | triang(1,0,2)             | !
double     | weibull(0,1)              | !
bool       | 1                         | !
bool       | 1==1.0                    | true
bool       | 1s==1000ms                | true
bool       | 0.009s==9ms               | false
bool       | 9ms==0.009s               | true
bool       | 1s==1                     | !
bool       | 1<2==true                 | true
bool       | "a"<"b" && !false         | true
bool       | false && 1                | false
bool       | true || false && false    | true
bool       | false && uniform(2,1)<1   | false
bool       | true || 1%0==0            | true
int        | true ? 1 : 1%0            | 1
bool       | 1=="a"                    | !
string     | "a"+'b'                   | "ab"
string     | string(5)+string(2ms)     | "52ms"
string     | "a\qb"                    | !
string     | 5                         | !
double s   | 0                         | !
double s   | 25ms                      | 0.025s
double s   | 1min30s                   | 90s
double s   | -1s 200ms                 | -1.2s
double s   | 1ms 1s                    | !
double s   | 1e3 ms                    | 1s
double s   | 1s -200ms                 | 0.8s
double s   | 5ms/2                     | 0.0025s
double     | 1s/300ms                  | 3.33333
double s   | 1/2s                      | !
double s   | 1s*1s                     | !
double s   | 5s%1500ms                 | 0.5s
double s   | min(1s,20ms)              | 0.02s
double s   | max(0,1ms)                | !
double s   | uniform(0,1s)             | !
double s   | floor(1.5s)               | !
double s   | ms(5)+s(5ms)              | 0.01s
double s   | 1Mbps                     | !
double s   | inf s                     | inf s
double     | dropUnit(1s+5ms)          | 1005
double bps | 1.5Mbps                   | 1.5e+06bps
double bps | 1mbps                     | !
double m   | 2.5km+1cm                 | 2500.01m
int B      | 1KiB-24B                  | 1000B
int B      | 1e3B                      | 1000B
int B      | 1.5KiB                    | !
int B      | 8b                        | !
int B      | 2800B/2                   | !
int B      | int(1.5KiB)               | 1024B
int B      | intuniform(1KiB,1024B)    | !
int b      | 1MiB+1B                   | 8388616b
int b      | 1MiB+1kb                  | !
double dBm | 10mW                      | 10dBm
double W   | 20dBm                     | 0.1W
double dB  | -3dB                      | -3dB
double dB  | 10x                       | 20dB
double dB  | 1dB+1dB                   | !
"""
CASES = [tuple(re.split(r"\s+\|\s+", line)) for line in TABLE.strip().splitlines()]


def value_of(parameter, text):
    kind, _, unit = parameter.partition(" ")
    return cast(evaluate(text, None), kind, unit)


@pytest.mark.parametrize(("parameter", "text", "expected"), CASES)
def test_constant(parameter, text, expected):
    try:
        found = str(value_of(parameter, text)).strip()
    except Fault:
        found = "!"
    assert found == expected


@pytest.mark.inet
def test_opp_run_gives_the_expected_values(tmp_path, opp_env):
    found = []
    for parameter, text, _ in CASES:
        kind, _, unit = parameter.partition(" ")
        write(tmp_path, f"network N {{ parameters: {kind} p {f'@unit({unit})' * bool(unit)}; }}", "n.ned")
        value = "!"
        if opp_run(opp_env, write(tmp_path, f"[A]\nnetwork=N\n*.p={text}\n"), "A").returncode == 0:
            value = re.search(r"^par N p (.*)", (tmp_path / "results/A-#0.sca").read_text(), re.M)[1]
            value = value.removeprefix('"').removesuffix('"').replace('\\"', '"').strip()
        found.append((parameter, text, value))
    assert found == CASES


@pytest.mark.parametrize(
    ("parameter", "text", "code", "span"),
    [
        ("double", "min(uniform(0, 1), 0.1/2)", "min uniform 0.0 1.0 0.05", (0, 0.05)),
        ("double s", "uniform(5ms, 1s)", "* uniform 5.0 1000.0 0.001", (0.005, 1)),
        ("double ms", "-exponential(2s)", "/ neg exponential 2.0 0.001", (float("-inf"), 0)),
        ("double s", "1s - uniform(0ms, 500ms)", "- 1.0 * uniform 0.0 500.0 0.001", (0.5, 1)),
        ("int b", "intuniform(1B, 3B)", "* intuniform 1 3 8", (8, 24)),
        ("int", "int(uniform(-1.5, 2.5))", "floor uniform -1.5 2.5", (-2, 2)),
        ("double", "1/uniform(-1, 1)", "/ 1.0 uniform -1.0 1.0", None),
        ("double s", "simTime() < 1min ? 1s : 50ms", "* ? < simTime 60.0 1000 50 0.001", None),
        ("bool", "true && !(bernoulli(0.5) == 1)", "&& 1 ! == bernoulli 0.5 1", None),
        ("double s", "pareto_shifted(2, 1s, 500ms)", "pareto_shifted 2.0 1.0 0.5", None),
    ],
)
def test_changing_value_becomes_code(parameter, text, code, span):
    value = value_of(parameter, text)
    assert (value.code, value.span) == (code, span)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("gamma_d(1, 2)", r"gamma_d\(\)"),
        ("unifrom(1, 2)", r"Did you mean uniform\?"),
        ("exponential(1, 2)", "RNG index"),
        ("[1, 2].get(0)", "arrays"),
        ("tan(uniform(0, 1))", r"tan\(\) of a random"),
        ('bernoulli(0.5) == 1 ? "a" : "b"', "a string that is random"),
    ],
)
def test_what_the_engine_lacks_is_named(text, named):
    with pytest.raises(Unsupported, match=f"{named}.*--engine inet"):
        evaluate(text, None)


def test_nesting_has_a_limit():
    assert evaluate_constant("-" * 90 + "(" * 100 + "1" + ")" * 100).number == 1
    assert evaluate_constant('"' + "(" * 500 + '"').text == "(" * 500
    for opening, closing in (("fabs(", ")"), ("(", ")"), ("-", "")):
        with pytest.raises(Fault, match="limit of 100"):
            evaluate_constant(opening * 101 + "1" + closing * 101)

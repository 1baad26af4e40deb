"""OMNeT++'s configuration options: which the embedded engine honours, and their values."""

import re
from dataclasses import dataclass

from .entries import Entry, Fault, Unsupported, blame, nearest, split_key, suggestion
from .expressions import evaluate_constant
from .settings import object_option
from .study import Run
from .values import Kind

MAX_RNGS = 10_000
# OMNeT++ counts picoseconds in 64 bits.
MAX_SECONDS = 9_223_372


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A % stands for a number.
_HONOURED = _names("""
    abstract constraint experiment-label extends iteration-nesting-order measurement-label network num-rngs
    record-vector-results repeat replication-label result-dir runnumber-width seed-%-mt seed-set
    sim-time-limit warmup-period""")
HARMLESS = _names("""
    allow-object-stealing-on-deletion check-signals debug-on-errors debug-statistics-recording description
    fingerprint image-path load-libs max-module-nesting ned-package-exclusions ned-path
    output-scalar-db-commit-freq output-vector-db-indexing output-vectors-memory-limit
    parameter-mutability-check print-instantiated-ned-types print-undisposed print-unused-parameters
    snapshot-file total-stack user-interface warnings""")
_HARMLESS_FAMILIES = ("cmdenv-", "qtenv-", "debugger-", "eventlog-", "fingerprint-")
_DEFAULT_ONLY = {
    "config-recording": "all",
    "fname-append-host": "false",
    "output-scalar-file-append": "false",
    "output-scalar-precision": "14",
    "output-vector-file-append": "false",
    "output-vector-precision": "14",
    "record-eventlog": "false",
    "resultdir-subdivision": "false",
    "rng-class": "cMersenneTwister",
    "scheduler-class": "cSequentialScheduler",
    "simtime-resolution": "ps",
    "simtime-scale": "-12",
    "param-record-as-scalar": "false",
    "result-recording-modes": "default",
    "vector-record-empty": "true",
    "vector-record-eventnumbers": "true",
}
# A sweep finds, checks and reads each run's results. Each of these has the one value that allows it, if any.
_NAMES_THEM = (
    None,
    "names the result files itself",
    "Remove the line, and choose the folder with --result-dir.",
)
_AS_TEXT = "checks and reads results in OMNeT++'s text format", "Remove the line."
_FIXED = {
    "output-scalar-file": _NAMES_THEM,
    "output-vector-file": _NAMES_THEM,
    "outputscalarmanager-class": ("omnetpp::envir::OmnetppOutputScalarManager", *_AS_TEXT),
    "outputvectormanager-class": ("omnetpp::envir::OmnetppOutputVectorManager", *_AS_TEXT),
    "parallel-simulation": ("false", "gives each run one process", "Remove the line, and use -j."),
    "record-scalar-results": ("true", "keeps a run only with its scalars", "Remove the line."),
}
_INET_ONLY = _names("""
    configuration-class cpu-time-limit eventlogmanager-class fingerprintcalculator-class futureeventset-class
    parsim-communications-class parsim-num-partitions parsim-synchronization-class real-time-limit
    realtimescheduler-scaling sectionbasedconfig-configreader-class seed-%-lcg32 seed-%-mt-p%
    snapshotmanager-class partition-id vector-recording-intervals""")
SWITCHES = _names("param-recording scalar-recording statistic-recording vector-recording")
_OBJECT_ACCEPTED = SWITCHES | _names("""
    bin-recording cmdenv-log-level display-name display-string module-eventlog-recording rng-% typename
    vector-buffer""")
_OBJECT = _OBJECT_ACCEPTED | _names("""
    param-record-as-scalar partition-id result-recording-modes vector-record-empty vector-record-eventnumbers
    vector-recording-intervals""")
_RUN = (_HONOURED | HARMLESS | _INET_ONLY | _DEFAULT_ONLY.keys() | _FIXED.keys()) - _OBJECT


def check_option(entry: Entry, embedded: bool) -> None:
    """Refuses a mistyped or misplaced option, and one that the embedded engine would ignore."""
    owner, name = split_key(entry.key)
    if owner and not object_option(entry.key):
        return
    general = re.sub(r"(?<=[-p])\d+(?=-|$)", "%", name)
    known = _OBJECT if owner else _RUN
    with blame(entry):
        if general in _OBJECT and not owner:
            raise Fault(f"{name} is set for each object", f"Write **.{name}.")
        if general in _RUN and owner:
            raise Fault(f"{name} is set for the whole run", f"Write {name} alone.")
        if name.startswith(_HARMLESS_FAMILIES):
            return
        if general not in known:
            _check_unknown(name, known, embedded)
        elif embedded and general in _INET_ONLY:
            raise Unsupported(f"the option {name}")
        elif embedded and name in _DEFAULT_ONLY:
            if entry.value.strip('"').removeprefix("omnetpp::") != _DEFAULT_ONLY[name]:
                raise Unsupported(f"a {name} other than {_DEFAULT_ONLY[name]}")
        elif name in SWITCHES and embedded:
            evaluate_constant(entry.value, "bool")


def _check_unknown(name: str, known: frozenset[str], embedded: bool) -> None:
    names = [each.replace("%", "0") for each in known]
    # A library may add options, so on INET only a near miss counts as a mistake.
    if close := nearest(name, names, 0.85):
        raise Fault(f"there is no option {name}", f"Did you mean {close}?")
    if embedded:
        parameter = f"If it is a parameter, write **.{name.lstrip('*')}." if "-" not in name else ""
        raise Unsupported(f"the option {name}", f"{suggestion(name, names)} {parameter}".strip())


@dataclass(frozen=True)
class RunOptions:
    """The options that a plan needs. Times are in seconds."""

    limit: float | None
    warmup: float
    seeds: tuple[int, ...]
    vectors: bool


def run_options(run: Run, embedded: bool) -> RunOptions:
    def read(name: str, kind: Kind, unit: str = "", low: float = 0, high: float = 1) -> float | None:
        entry = run.option_entry(name)
        if entry is None or not entry.value:
            return None
        with blame(entry):
            try:
                number = evaluate_constant(entry.value, kind, unit).number
            except Unsupported:
                if embedded:
                    raise
                return None
            if not low <= number <= high:
                raise Fault("the value is out of range", f"Give {low:g}{unit} to {high:.12g}{unit}.")
        return number

    for name in filter(run.study.options.__contains__, _FIXED):
        allowed, cause, mend = _FIXED[name]
        if run.option(name) not in (allowed, ""):
            with blame(run.study.options[name].fill(run.variables)):
                raise Fault(f"`rekeysim run` {cause}", mend)

    longest = MAX_SECONDS if embedded else float("inf")
    limit = read("sim-time-limit", "double", "s", high=longest)
    warmup = read("warmup-period", "double", "s", high=longest) or 0.0
    if limit is None and embedded:
        raise run.study.section.origin.error(
            f"config {run.study.config} has no sim-time-limit, which the embedded engine needs",
            "Add a line such as sim-time-limit = 60s.",
        )
    if limit is not None and warmup >= limit:
        entry = run.study.options["warmup-period" if warmup else "sim-time-limit"].entry
        raise entry.origin.error(
            f"the warmup-period of {warmup:g}s is not below the sim-time-limit of {limit:g}s, "
            "so nothing would be measured",
            "Shorten the warm-up or lengthen the run.",
        )
    count = int(read("num-rngs", "int", low=1, high=MAX_RNGS) or 1)
    first = run.seed_set * count
    seeds = list(range(first, first + count))
    for key in run.study.options:
        if key.startswith("seed-") and (manual := re.fullmatch(r"seed-(0|[1-9]\d*)-mt", key)):
            if int(manual[1]) >= count:
                raise run.study.options[key].entry.origin.error(
                    f"{key} has no effect, because num-rngs is {count}", "Raise num-rngs or remove the line."
                )
            seed = read(key, "int", low=-(2**63), high=2**63)
            seeds[int(manual[1])] = seeds[int(manual[1])] if seed is None else int(seed)
    vectors = read("record-vector-results", "bool") != 0
    return RunOptions(limit, warmup, tuple(seed % 2**32 for seed in seeds), vectors)

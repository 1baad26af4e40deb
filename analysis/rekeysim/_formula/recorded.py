"""The formula at the points of a study, from the parameters that their runs recorded."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from rekeysim._config.entries import Fault
from rekeysim._config.expressions import evaluate, evaluate_constant
from rekeysim._config.values import Value, as_double
from rekeysim._errors import RekeysimError
from rekeysim._formula.probability import MAX_SPREAD, Numbers, Protocol, in_order, reordered
from rekeysim._results.sca import Run, read_sections
from rekeysim._results.study import Study

Module = Mapping[str, str]

# What the formula assumes, as result files spell it. A parameter that older results lack counts as met.
_ASSUMED = {
    "rekeysim.inet.RapidRekeying": {
        "controlTransport": '"udp"',
        "advanceOnData": "false",
        "targetDataBitsPerKeyBit": "0",
        "keyFailureProbability": "0",
        "omitCount": "0",
    },
    "rekeysim.inet.UnlimitedKeySource": {"outages": '""', "store": '"plain"', "delivery": '"direct"'},
    "rekeysim.inet.LossyChannel": {"meanBurstLength": "0s"},
}
_OPERATORS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": np.minimum,
    "max": np.maximum,
}
_QUANTILES = (np.arange(16384) + 0.5) / 16384


class _OutOfScope(Exception):
    """The run is not one that the formula describes."""


def formula_at_points(study: Study) -> list[float]:
    """A value for each point, and NaN where the formula's assumptions do not hold."""
    dropped = [i for i, metric in enumerate(study.metrics) if metric.scalar == "packetsDroppedInQueue"]
    samples = study.samples
    overloaded = set(samples.loc[samples["metric"].isin(dropped) & (samples["value"] > 0), "point"])
    return [
        math.nan if index in overloaded else _formula_of(runs[0])
        for index, runs in enumerate(study.points.values())
    ]


def _formula_of(run: Run) -> float:
    # Most studies have TCP control, and their files need not be read again.
    if not any("udp" in value for value in run.settings.values()):
        return math.nan
    try:
        return _evaluate(*_modules(run))
    except (_OutOfScope, Fault, RekeysimError):
        return math.nan


def _modules(run: Run) -> tuple[Module, Module]:
    """The parameters of the protocol and of the link, which must be the same at both ends."""
    modules: dict[str, dict[str, str]] = {}
    for section in read_sections([run.path]):
        for line in section.lines if section.run.id == run.id else ():
            if line[0] == "par":
                module, name, text = line[4]
                modules.setdefault(module, {})[name] = text
    protocols, sources, links = (
        [
            module
            for path, module in modules.items()
            if module.get("typename") == f'"{typename}"'
            and not path.endswith("Access")
            and all(module.get(name, text) == text for name, text in assumed.items())
        ]
        for typename, assumed in _ASSUMED.items()
    )
    if (len(protocols), len(sources), len(links)) != (2, 1, 2) or links[0] != links[1]:
        raise _OutOfScope
    if len({_protocol(module) for module in protocols}) > 1:
        raise _OutOfScope
    return protocols[0], links[0]


def _protocol(module: Module) -> Protocol:
    sas, catch_up = (int(evaluate_constant(module[name]).number) for name in ("installedSas", "maxCatchUp"))
    interval, retry = (
        evaluate_constant(module[name], "double", "s").number for name in ("keyInterval", "retryInterval")
    )
    return Protocol(sas, interval, catch_up, retry)


def _evaluate(module: Module, link: Module) -> float:
    protocol = _protocol(module)
    drop = as_double(evaluate(link["dropProbability"], _no_names), "")
    delay = as_double(evaluate(link["delay"], _no_names), "s")
    random = np.random.default_rng(0)
    drops = np.array([_draw(iter(drop.tokens.split()), random) for _ in range(2)])
    delays = [_draw(iter(delay.tokens.split()), random) for _ in range(2)]
    if protocol.max_catch_up < protocol.ahead or np.max(drops) >= 1:
        raise _OutOfScope
    if link["drawPerPacket"] == "false":
        # Each run and direction has its own link, so the mean over runs is the mean over those links.
        return float(np.mean(in_order(protocol, drops[0], drops[1], delays[0] + delays[1])))
    mean_drop = float(np.mean(drops))
    if not delay.code:
        return float(in_order(protocol, mean_drop, mean_drop, 2 * delay.number))
    least, most = delay.span or (0.0, 0.0)
    is_uniform = np.allclose(np.sort(delays[0], axis=None), least + (most - least) * _QUANTILES, atol=0)
    if not (0 < most - least <= MAX_SPREAD * protocol.key_interval and is_uniform):
        raise _OutOfScope
    return reordered(protocol, mean_drop, least, most)


def _draw(tokens: Iterator[str], random: np.random.Generator) -> Numbers:
    """Stratified outcomes of an expression in prefix order."""
    token = next(tokens)
    if token == "uniform":
        low, high = _draw(tokens, random), _draw(tokens, random)
        return np.asarray(low + (high - low) * random.permutation(_QUANTILES))
    if token in _OPERATORS:
        return _OPERATORS[token](_draw(tokens, random), _draw(tokens, random))
    try:
        return float(token)
    except ValueError as error:
        raise _OutOfScope from error


def _no_names(name: str) -> Value:
    raise _OutOfScope

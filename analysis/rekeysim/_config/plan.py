"""Writes the plans of docs/reference/run-plans.md, and explains the engine's errors."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from .._errors import RekeysimError
from .entries import shown
from .limits import allowed_range
from .lookup import network_of
from .modules import Parameter
from .ned_syntax import Declaration
from .network import Network
from .options import run_options
from .records import header, parameter_record, parameter_records
from .scalars import declared_scalars, unrecorded_by_direction
from .study import Run
from .topology import topology_of


def make_plan(run: Run, sca: Path, vec: Path, *, result_dir: str, check_only: bool = False) -> str:
    """The text that makes the embedded engine do this run, or only build its network."""
    options = run_options(run, embedded=True)
    network = _network(run)
    network.check_streams(len(options.seeds))
    lines = [
        _line("network", network.modules[0].path),
        f"time\t{options.limit!r}\t{options.warmup!r}",
        *(f"rng\t{index}\t{seed}" for index, seed in enumerate(options.seeds)),
        _model(network),
        _each_line("header", header(run, result_dir)),
        *_results(network, options.vectors),
        f"output\t{_escape(str(sca))}\t{_escape(str(vec))}",
        "check" if check_only else "run",
    ]
    return "\n".join(lines) + "\n"


def explain(run: Run, path: str, name: str, message: str) -> RekeysimError:
    """The engine's ``error PATH NAME MESSAGE``, at the line that set the parameter."""
    network = _network(run)
    what = f"run {run.number} ({run.label})"
    cause, _, mend = message.rstrip(".").partition(". ")
    mend = mend and f"{mend}."
    module = next((each for each in network.modules if each.relative_path == path), None)
    source = network.source(module, name) if module and name else None
    if source is None:
        place = ".".join(filter(None, (path, name)))
        return run.study.section.origin.error(
            f"{what} failed{f' at {place}' if place else ''}: {cause}",
            mend or f"Repeat it alone with -r {run.number}.",
        )
    in_ini = source.entry in network.settings.entries
    change = "Change this value." if in_ini or source.fixed else f"Set *.{path}.{name} in the ini file."
    place = "" if path in source.entry.key else f" at {path}"
    return source.entry.origin.error(f"{shown(source.entry)}: {cause}, in {what}{place}", mend or change)


def _network(run: Run) -> Network:
    network = network_of(run, embedded=True)
    assert network is not None
    return network


def _escape(field: str) -> str:
    return field.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")


@lru_cache(maxsize=8192)
def _line(*fields: str) -> str:
    return "\t".join(map(_escape, fields))


def _each_line(keyword: str, lines: list[str]) -> str:
    """Lines of a result file. They hold no tab or newline, because such a field is quoted and escaped."""
    return f"{keyword}\t" + f"\n{keyword}\t".join(lines).replace("\\", "\\\\")


@lru_cache(maxsize=1024)
def _model(network: Network) -> str:
    """A variant has the lines of its original, but for the parameters that it changes."""
    lines = _model_lines(network.original)
    changed = {each.key: _parameter(network, each) for each in network.changed if each.key in lines}
    return "\n".join((lines | changed).values())


@lru_cache(maxsize=1024)
def _model_lines(network: Network) -> dict[object, str]:
    modules = (
        _line("module", module.relative_path, kind.setting("class"), kind.setting("core"), str(stream))
        for module, stream in network.streams.items()
        if (module.parent or module.declarations) and (kind := module.component)
    )
    lines: dict[object, str] = {"modules": "\n".join(modules)}
    for each in network.parameters():
        if "defaultOnly" not in each.declaration.properties:
            lines[each.key] = _parameter(network, each)
    lines["topology"] = "\n".join(_topology(network))
    return {key: text for key, text in lines.items() if text}


def _topology(network: Network) -> Iterator[str]:
    topology = topology_of(network)
    for node in topology.nodes:
        routes = " ".join(f"{first} {interface}" for first, interface in node.table.routes)
        yield f"node\t{node.path}\t{node.forwards:d}\t{node.table.number}\t{routes}"
    for each in topology.interfaces:
        place = (each.path, each.node, each.index, each.address, each.far_address, each.channel)
        yield "\t".join(map(str, ("interface", *place, int(each.is_outside))))


def _parameter(network: Network, parameter: Parameter) -> str:
    path, declaration, value = parameter.module.relative_path, parameter.declaration, parameter.value
    if value.kind == "string":
        return _line("text", path, declaration.name, value.text)
    volatile = declaration.volatile
    if "drawnOnce" in declaration.properties:
        volatile = network.is_read_again(parameter.module, declaration)
    return f"{_before_number(path, declaration, volatile)}\t{value.tokens}"


@lru_cache(maxsize=8192)
def _before_number(path: str, declaration: Declaration, volatile: bool) -> str:
    return _line("number", path, declaration.name, str(int(volatile)), *map(repr, allowed_range(declaration)))


@lru_cache(maxsize=1024)
def _results(network: Network, vectors: bool) -> tuple[str, ...]:
    lines = _result_lines(network.original, vectors)
    changed = {p.key: _each_line("record", parameter_record(p)) for p in network.changed if p.key in lines}
    return ("\n".join((lines | changed).values()),) if lines else ()


@lru_cache(maxsize=1024)
def _result_lines(network: Network, vectors: bool) -> dict[object, str]:
    lines: dict[object, str] = {key: _each_line("record", own) for key, own in parameter_records(network)}
    results = "\n".join((*_scalars(network), *(_vectors(network) if vectors else ())))
    return lines | {"results": results} if results else lines


def _scalars(network: Network) -> Iterator[str]:
    for path, scalar in declared_scalars(network):
        if network.settings.enabled(f"{path}.{scalar.index}", "scalar-recording"):
            yield _line("scalar", scalar.index, scalar.first("title"), scalar.first("unit"))
        else:
            yield _line("unrecorded", scalar.index)
    for path in unrecorded_by_direction(network):
        yield _line("unrecorded", path.partition(".")[2])


def _vectors(network: Network) -> Iterator[str]:
    for module in network.modules:
        for statistic in module.component.properties("statistic") if module.component else ():
            path = f"{module.path}.{statistic.index}"
            if (
                "vector" in statistic.values.get("record", ())
                and network.settings.enabled(path, "statistic-recording")
                and network.settings.enabled(f"{path}:vector", "vector-recording")
            ):
                details = (statistic.first(key) for key in ("title", "unit", "interpolationmode"))
                yield _line("vector", module.relative_path, statistic.index, *details)

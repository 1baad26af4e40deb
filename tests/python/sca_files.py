"""Writes result files with chosen values, laid out as the engines write them."""

import itertools

MODULE = "PointToPoint.metrics"
UNITS = {"keyInterval": "ms", "dataRate": "Mbps", "delay": "ms", "keepaliveTimeout": "s", "goodput": "bps"}
TITLES = {"decipheredRatio": "deciphered / sent", "outOfSyncRatio": "out of sync / arrived"}
TABLE_III = {
    "installedSas": [5, 15, 40, 70],
    "keyInterval": [25, 50, 100, 200],
    "dataRate": [1, 1.5, 1.7, 1.9],
}

_process_ids = itertools.count(1000)


def quote(value):
    text = str(value)
    if text and not set(text) & set(' \t"\\'):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t") + '"'


def write_run(
    folder,
    scalars,
    point=None,
    *,
    repetition=0,
    number=None,
    seed=None,
    repeat=1,
    config="Study",
    settings=None,
    engine="embedded",
    version="0.1.0",
):
    """`scalars` maps a name, or a module and a name, to a value. `point` is spelled as in an ini file."""
    point = point or {}
    number = repetition if number is None else number
    seed = repetition if seed is None else seed
    process = next(_process_ids)
    lines = [
        "version 3",
        f"run {config}-{number}-20250101-12:00:00-{process}",
        f"attr configname {config}",
        f"attr iterationvars {quote(', '.join(f'${name}={value}' for name, value in point.items()))}",
        "attr network rekeysim.simulations.PointToPoint",
        f"attr repetition {repetition}",
        f"attr runnumber {number}",
        f"attr seedset {seed}",
        *(f"itervar {name} {quote(value)}" for name, value in sorted(point.items())),
        *(f"config {key} {quote(value)}" for key, value in (settings or {}).items()),
        *(f"config **.{name} {quote(f'{value}' + UNITS.get(name, ''))}" for name, value in point.items()),
        "config sim-time-limit 600s",
        f"config repeat {repeat}",
        f"config seed-set {seed}",
        "",
        "par PointToPoint.alice.app[0] messageLength 1400B",
        "attr unit B",
    ]
    for key, value in scalars.items():
        module, name = key if isinstance(key, tuple) else (MODULE, key)
        lines += [f"scalar {module} {quote(name)} {value}", f"attr title {quote(TITLES.get(name, name))}"]
        lines += [f"attr unit {UNITS[name]}"] if name in UNITS else []
    lines += [f"scalar {MODULE} resultFormat 1", f"attr engine {engine}", f"attr rekeysimVersion {version}"]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{config}-{process}-#{repetition}.sca"
    path.write_text("\n".join(lines) + "\n\n", encoding="utf-8")
    return path


def write_sweep(folder, grid, scalars, *, repeat=2, config="Study", keep=lambda point, repetition: True):
    """`scalars` is a function of the point and the repetition."""
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    for number, (point, repetition) in enumerate(itertools.product(points, range(repeat))):
        if keep(point, repetition):
            values = scalars(point, repetition)
            write_run(
                folder, values, point, repetition=repetition, number=number, repeat=repeat, config=config
            )
    return folder

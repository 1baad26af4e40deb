"""What the page shows of one study: figures, tables and warnings."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

from rekeysim._errors import RekeysimError
from rekeysim._plots.by_part import part_charts
from rekeysim._plots.chart import Chart
from rekeysim._plots.drawing import draw
from rekeysim._plots.network import with_network_charts
from rekeysim._plots.sets import ChartSet, chosen_charts, default_charts
from rekeysim._report.provenance import Recipe, facts, recipe
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import SKEWED, Summary, summarize_study
from rekeysim._results.tables import estimates, meaning, to_csv
from rekeysim._results.variables import spell, with_unit

_MAX_FIGURES = 12
_METRICS_A_TABLE = 4
# A browser takes seconds to lay out more. The page's CSV always has them all.
_MAX_FURTHER_CELLS = 20_000


@dataclass(frozen=True)
class Picture:
    label: str
    caption: str
    address: str
    width_inches: float
    height_inches: float


@dataclass(frozen=True)
class Table:
    #: The headings of the columns that say what a row is about, and of those with numbers.
    keys: Sequence[str]
    columns: Sequence[str]
    rows: Sequence[tuple[Sequence[str], Sequence[str]]]


@dataclass(frozen=True)
class Section:
    config: str
    name: str
    description: str
    runs: int
    points: int
    warnings: Sequence[str]
    pictures: Sequence[Picture]
    #: What follows "mean ±" in the tables.
    meaning: str
    tables: Sequence[Table]
    further_metrics: int
    further_tables: Sequence[Table]
    #: Names and titles of the metrics in `tables`.
    glossary: Sequence[tuple[str, str]]
    csv_address: str
    facts: Sequence[tuple[str, str]]
    #: None in a section by tunnel or link, which follows that of the same runs.
    recipe: Recipe | None


def build_section(study: Study, metric_names: Sequence[str]) -> Section:
    runs = study.runs
    usable, notes = _usable_metrics(study)
    leading = study.find_metrics(metric_names) or [m for m in study.headline_metrics() if m in usable]
    leading = leading if metric_names else leading[:_MAX_FIGURES]
    further = [metric for metric in usable if metric not in leading]
    # The leading metrics come first, so that they are the ones that warnings name.
    summary = summarize_study(study, [*leading, *further])
    charts = _charts(study, leading, is_choice=bool(metric_names))
    # The summary has every metric, so its warning about skew covers that of the figures.
    about_figures = [warning for warning in charts.warnings if not warning.startswith(SKEWED)]
    fits = len(further) * len(study.points) <= _MAX_FURTHER_CELLS
    name = f"{study.config}, {study.engine} engine" if study.engine else study.config
    if study.by and len(leading) * len(study.points) > _MAX_FURTHER_CELLS:
        leading, further, fits = [], usable, False
    return Section(
        config=study.config + f"-by-{study.by}" * bool(study.by),
        name=name + f", by {study.by}" * bool(study.by),
        description="" if study.by else runs[0].settings.get("description", ""),
        runs=len(runs),
        points=len({point[:-1] for point in study.points} if study.by else study.points),
        warnings=list(dict.fromkeys([*summary.warnings, *notes, *about_figures])),
        pictures=[_picture(chart) for chart in charts.by_name.values()],
        meaning=meaning(study.interval),
        tables=_tables(summary, leading),
        further_metrics=len(further),
        further_tables=_tables(summary, further) if fits else [],
        glossary=[(m.name, m.title) for m in leading if m.title not in ("", m.name)],
        csv_address=_data_address("text/csv;charset=utf-8", to_csv(summary.table).encode()),
        facts=() if study.by else facts(study, runs),
        recipe=None if study.by else recipe(runs),
    )


def _usable_metrics(study: Study) -> tuple[list[Metric], list[str]]:
    repeated = sorted(set(study.samples.loc[study.samples.duplicated(["point", "run", "metric"]), "metric"]))
    notes = [
        f"{study.metrics[index].name} is left out: one run records it several times, and those values are "
        "not repetitions"
        for index in repeated
    ]
    return [metric for index, metric in enumerate(study.metrics) if index not in repeated], notes


def _charts(study: Study, leading: Sequence[Metric], is_choice: bool) -> ChartSet:
    names, charts = [metric.name for metric in leading], ChartSet({}, ())
    try:
        if study.by:
            return part_charts(study, names) if leading else charts
        if leading and len(study.points) > 1:
            is_usual = not is_choice and list(leading) == study.headline_metrics()
            charts = default_charts(study) if is_usual else chosen_charts(study, names)
    except RekeysimError as error:
        charts = _left_out(error)
    try:
        return charts if study.by else with_network_charts(study, charts)
    except RekeysimError as error:
        return _left_out(error)


def _left_out(error: RekeysimError) -> ChartSet:
    return ChartSet({}, (f"the figures are left out. Draw them with 'rekeysim plot': {error}",))


def _picture(chart: Chart) -> Picture:
    """An SVG in an ``img`` prints sharply, and can neither run a script nor clash with another's IDs."""
    svg = io.BytesIO()
    figure = draw(chart)
    figure.savefig(svg, format="svg")
    caption = chart.metric.name
    caption += f" against {chart.x.name}" if chart.x else ""
    caption += f", for each {chart.hue.name}" if chart.hue else ""
    caption += "".join(f", at {each.describe(each.values[0])}" for each in chart.constants)
    address = _data_address("image/svg+xml", svg.getvalue())
    return Picture(chart.caption, caption, address, figure.get_figwidth(), figure.get_figheight())


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _tables(summary: Summary, metrics: Sequence[Metric]) -> list[Table]:
    """A row for each point, in tables narrow enough to print. A single point has a row for each metric."""
    study = summary.study
    cells = {}
    for metric in metrics:
        rows = summary.table.iloc[summary.metrics.index(metric) :: len(summary.metrics)]
        cells[with_unit(metric.name, metric.unit)] = list(zip(rows["n"], estimates(rows), strict=True))
    if cells and len(study.points) == 1 and not study.by:
        listed = [([label], [str(n), text]) for label, [(n, text)] in cells.items()]
        return [Table(["metric"], ["n", "mean"], listed)]

    keys = [with_unit(variable.name, variable.unit) for variable in study.variables]
    tables = []
    for start in range(0, len(cells), _METRICS_A_TABLE):
        labels = list(cells)[start : start + _METRICS_A_TABLE]
        listed = []
        for index, (point, runs) in enumerate(study.points.items()):
            row = (cells[label][index] for label in labels)
            texts = [text if n == len(runs) else f"{text} (n={n})" for n, text in row]
            listed.append(([spell(value) for value in point], [str(len(runs)), *texts]))
        tables.append(Table(keys, ["n", *labels], listed))
    return tables

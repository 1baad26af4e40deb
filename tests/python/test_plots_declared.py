"""A study declares its figures and labels beside its ini file."""

import re
import shutil
import tomllib

import pytest

import rekeysim
from manual import DOCS
from rekeysim._config import list_configs, load_study
from rekeysim._paths import studies_dir
from rekeysim._plots.drawing import draw
from rekeysim._plots.sets import default_charts
from rekeysim._results import study as results
from sca_files import write_sweep

EXAMPLE = re.search(r"```toml\n(.*?)```", (DOCS / "guides/figures.md").read_text(), re.S)[1]
INI = f"""include {studies_dir() / "rrp.ini"}
[Config Mine]
**.rekeying.installedSas = ${{installedSas=5, 15}}
**.rekeying.keyInterval = ${{keyInterval=25, 50}}ms
**.rekeying.controlTransport = ${{transport="tcp", "udp"}}
[Config Child]
extends = Mine
[Config Paper]
extends = TableIII
"""
START = "format = 1\n[[figures.Mine]]\n"


def sweep(project, config="Mine", ini="mine.ini", **options):
    short = ["--repeat=1", "--sim-time-limit=1s"]
    folder = project / "results" / config
    return rekeysim.run(project / ini, config, result_dir=folder, overrides=short, progress=False, **options)


def charts(folder):
    return default_charts(results.load_study(folder))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "mine.ini").write_text(INI)
    (tmp_path / "project" / "mine.figures.toml").write_text(EXAMPLE)
    return tmp_path / "project"


def declared(project, text):
    folder = sweep(project)
    (project / "mine.figures.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return charts(folder)


@pytest.mark.parametrize("config", ["Mine", "Child"])
def test_the_manuals_example_gives_its_words_to_a_config_and_to_one_that_extends_it(project, config):
    [(name, chart)] = charts(sweep(project, config)).by_name.items()
    figure = draw(chart)
    [axes], [legend] = figure.axes, figure.legends
    assert (name, set(chart.numbers.installedSas)) == ("delivery", {5})
    assert figure.get_suptitle().startswith("Delivery with 5 SAs: installed SAs = 5\n")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("key interval (ms)", "share deciphered")
    assert [text.get_text() for text in (legend.get_title(), *legend.texts)] == [
        "control channel",
        "TCP",
        "UDP",
    ]


def test_a_chosen_figure_has_the_labels_too(project):
    figure = rekeysim.plot(sweep(project), x="transport", hue="installedSas")
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["TCP", "UDP"]
    assert [axes.get_title() for axes in figure.axes] == ["key interval = 25 ms", "key interval = 50 ms"]


def test_an_edit_counts_at_once_and_a_folder_that_moves_alone_keeps_its_copy(project, tmp_path):
    sweep(project)
    moved = project.rename(tmp_path / "moved")
    (moved / "mine.figures.toml").write_text(EXAMPLE.replace('"delivery"', '"edited"'))
    assert list(charts(moved / "results" / "Mine").by_name) == ["edited"]
    assert list(charts(shutil.move(moved / "results" / "Mine", tmp_path)).by_name) == ["delivery"]


def test_a_folder_without_a_copy_finds_the_file_above_it(project):
    shutil.rmtree((folder := sweep(project)) / ".rekeysim")
    assert list(charts(folder).by_name) == ["delivery"]


def test_an_included_study_brings_its_figures_and_a_copy_of_its_ini_file_keeps_them(project):
    for name in ("rrp.ini", "common.ini"):
        shutil.copy(studies_dir() / name, project)
    for config, ini in (("Paper", "mine.ini"), ("TableIII", "rrp.ini")):
        drawn = charts(sweep(project, config, ini, filter="$installedSas == 5 && $dataRate == 1"))
        assert (list(drawn.by_name), drawn.left_out) == (["figure7", "figure8"], ("figure9", "figure10"))


def test_a_config_that_only_has_a_shipped_name_gets_ordinary_figures_in_silence(tmp_path):
    drawn = charts(write_sweep(tmp_path, {"limit": [1, 2]}, lambda *_: {"goodput": 1}, config="Forgery"))
    assert (list(drawn.by_name), drawn.warnings) == (["Forgery-goodput"], ())
    assert draw(drawn.by_name["Forgery-goodput"]).axes[0].get_xlabel() == "limit"


def published(project, points):
    layout = 'metric = "goodput"\nx = "keyInterval"\nhue = "transport"\ncol = "installedSas"\n'
    return declared(project, f'{START}{layout}published = {{ source = "a paper", points = [{points}] }}')


def test_a_published_point_stands_in_its_panel_unless_that_has_no_runs(project):
    points = ", ".join(f"{{ installedSas = {n}, keyInterval = 50, value = 1.2e6 }}" for n in (15, 70))
    [chart] = published(project, points).by_name.values()
    figure = draw(chart)
    stars = [
        [list(*each.get_xydata()) for each in axes.lines if each.get_gid() == "published"]
        for axes in figure.axes
    ]
    assert stars == [[], [[50, 1.2]]]
    assert "stars: a paper" in figure.get_suptitle()


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ("keyInterval = 50, value = 1", "has no installedSas"),
        ("installedSas = 5, keyInterval = 50", "value is missing"),
        ('installedSas = 5, keyInterval = 50, value = "80%"', "Write a number"),
    ],
)
def test_a_published_point_needs_a_place_and_a_number(project, point, message):
    with pytest.raises(rekeysim.RekeysimError, match=message):
        published(project, f"{{ {point} }}")


def test_dots_take_any_variables_and_metrics(project):
    lines = 'kind = "dots"\ny = "transport"\nhue = "installedSas"\n'
    [chart] = declared(
        project, START + lines + 'panels = { metric = "packetsHeldBack", each = "keyInterval" }'
    ).by_name.values()
    panels = draw(chart).axes
    assert [axes.get_title() for axes in panels] == ["key interval = 25 ms", "key interval = 50 ms"]
    dots = [container[0].get_xdata()[0] for axes in panels for container in axes.containers]
    means = rekeysim.summarize(project / "results", metrics="packetsHeldBack")["mean"]
    assert sorted(dots) == pytest.approx(sorted(means))


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ('metric = "goodputt"', "Did you mean goodput?"),
        ('metric = "goodput"\nx = "keyIntervall"', "Did you mean keyInterval?"),
        ('metric = "goodput"\ntitle = "At {sas}"', "{sas} is no variable"),
        ('kind = "dots"\ny = "transport"\nhue = "installedSas"\npanels = { metric = "latency" }', "0 places"),
    ],
)
def test_what_the_results_lack_is_named_with_the_file(project, lines, warning):
    drawn = declared(project, START + lines)
    assert "Mine-goodput" in drawn.by_name
    assert any("mine.figures.toml: figures.Mine" in each and warning in each for each in drawn.warnings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format is missing"),
        ("format = 2\nnew = 1", "upgrade rekeysim"),
        (START + "metric = goodput", "line 3"),
        (START + 'metrics = "goodput"', "no key figures.Mine[1].metrics. Did you mean metric?"),
        (START + 'x = "delay"', "figures.Mine[1].metric is missing"),
        (START + "metric = []", "metric is empty"),
        (START + 'metric = "goodput"\nname = ""', "name is empty"),
        (START + 'metric = "goodput"\nlog = "yes"', "log cannot be 'yes'. Write true or false"),
        (START + 'kind = "pie"', "Choose from: line"),
        (START + 'metric = "goodput"\nx = "transport"\nhue = "transport"', "both x and hue"),
        (b"format = 1\n# \xb5s", ":2: this is not UTF-8"),
    ],
)
def test_a_fault_is_explained_and_stops_no_sweep(project, text, message):
    with pytest.raises(rekeysim.RekeysimError, match=rf"mine\.figures\.toml.*{re.escape(message)}"):
        declared(project, text)
    sweep(project)


def test_the_file_reads_as_windows_saves_it(project):
    assert list(declared(project, "\ufeff" + EXAMPLE.replace("\n", "\r\n")).by_name) == ["delivery"]


@pytest.mark.parametrize("file", sorted(studies_dir().glob("*.figures.toml")), ids=lambda file: file.name)
def test_a_shipped_file_names_only_what_its_studies_have(file):
    name, content = file.name.partition(".")[0], tomllib.loads(file.read_text())
    inis = studies_dir().glob("*.ini" if name == "common" else f"{name}.ini")
    sweeps = {(ini, config): load_study(ini, config).sweep for ini in inis for config in list_configs(ini)}
    assert content.get("figures", {}).keys() <= {config for _, config in sweeps}
    variables = {variable for each in sweeps.values() for variable in each.names}
    assert {*content["labels"], *content.get("values", ())} <= variables

import base64
import csv
import io
import itertools
import math
import random
import shlex
from html.parser import HTMLParser

import pytest

import rekeysim
from rekeysim._report.restore import restore_ini, runs_covering
from rekeysim._results.scalars import origin_of
from sca_files import TABLE_III, write_run, write_sweep

VOID = {"meta", "link", "img", "wbr"}


class Page(HTMLParser):
    """Each element as its tag, attributes and text. It fails on tags that do not nest."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(path.read_text(encoding="utf-8"))
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs), []))
        if tag not in VOID:
            self.open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag
        if tag in ("td", "th"):
            self.open[-1][2].append("|")

    def handle_data(self, data):
        for _, _, text in self.open:
            text.append(data)

    def texts(self, tag):
        return ["".join(text).strip() for name, _, text in self.elements if name == tag]

    def values(self, attribute):
        return [attributes[attribute] for _, attributes, _ in self.elements if attribute in attributes]

    def facts(self):
        return dict(zip(self.texts("dt"), self.texts("dd"), strict=True))


def ratio(point, repetition):
    return {"decipheredRatio": 0.1 * (repetition + 1), "resets": 7}


def one_point(folder, **options):
    for repetition in range(3):
        write_run(folder, ratio({}, repetition), repetition=repetition, repeat=3, **options)
    return folder


def test_a_page_has_intervals_and_provenance_and_needs_nothing_else(tmp_path):
    path = rekeysim.report(write_sweep(tmp_path, {"keyInterval": [25, 50]}, ratio, repeat=3))
    page = Page(path)
    assert path == tmp_path / "report.html"
    # 0.1, 0.2 and 0.3 have s = 0.1, and Student's t for 2 degrees of freedom is 4.303.
    assert {"25|3|0.20 (0 to 0.45)|", "50|3|7 ± 0|"} <= set(page.texts("tr"))
    links = page.values("href") + page.values("src")
    assert all(link.startswith("data:") or link[1:] in page.values("id") for link in links)
    assert "url(" not in page.texts("style")[0]
    [saved] = (link for link in links if link.startswith("data:text/csv"))
    first = next(csv.DictReader(io.StringIO(base64.b64decode(saved.partition(",")[2]).decode())))
    assert float(first["ci_high"]) == pytest.approx(0.2 + 4.303 * 0.1 / math.sqrt(3), rel=1e-4)
    facts = page.facts()
    assert (facts["Engine"], facts["Versions"]) == ("embedded", "rekeysim 0.1.0")
    assert facts["Seed sets"].startswith("0 to 2;")
    assert facts["$keyInterval (ms)"] == "25, 50"


def test_table_iii_gets_the_papers_figures(tmp_path):
    values = {"decipheredRatio": 0.9, "outOfSyncRatio": 0.1}
    page = Page(rekeysim.report(write_sweep(tmp_path, TABLE_III, lambda *_: values, config="TableIII")))
    assert page.texts("strong") == [f"As the paper's Figure {number}:" for number in (7, 8, 9, 10)]
    assert all(b"<svg" in base64.b64decode(source.partition(",")[2]) for source in page.values("src"))


def test_missing_runs_and_nan_in_any_metric_are_on_the_page_and_are_warnings(tmp_path):
    def scalars(point, repetition):
        return {"decipheredRatio": 0.5, "latency": "nan" if repetition == 0 else 1}

    write_sweep(tmp_path, {"delay": [1, 2]}, scalars, repeat=3, keep=lambda p, r: (p["delay"], r) != (2, 2))
    with pytest.warns(UserWarning) as caught:
        page = Page(rekeysim.report(tmp_path))
    assert page.texts("li") == [str(warning.message) for warning in caught]
    assert "runs are missing" in page.texts("li")[0]
    assert "latency is NaN or absent in 2 of 5 runs" in page.texts("li")[1]
    assert "1|3|1 ± 0 (n=2)|" in page.texts("tr")


def test_each_config_and_engine_gets_a_section(tmp_path):
    for config, engine in (("B", "embedded"), ("A", "inet"), ("A", "embedded")):
        one_point(tmp_path / f"{config}-{engine}", config=config, engine=engine)
    names = ["A, embedded engine", "A, inet engine", "B, embedded engine"]
    assert Page(rekeysim.report(tmp_path)).texts("h2") == names
    assert Page(rekeysim.report(tmp_path, config="B")).texts("h2") == names[2:]
    with pytest.raises(rekeysim.RekeysimError, match="no config 'C'"):
        rekeysim.report(tmp_path, config="C")


def test_users_text_stays_text(tmp_path):
    text = "<b>é&amp;<pre>{{1+1}}'$x$"
    folder = tmp_path / "a <i> b"
    for number, value in enumerate((text, "plain")):
        settings = {"description": text}
        write_run(folder, {"<u>": 1}, {"mode": f'"{value}"'}, number=number, config=text, settings=settings)
    page = Page(rekeysim.report(folder, title=text))
    assert not {"b", "i", "u"} & {tag for tag, _, _ in page.elements}
    assert page.texts("h1") == page.texts("title") == [text]
    assert text in page.texts("p")
    assert f"{text}|1|1|" in page.texts("tr")
    assert page.facts()["Result folder"] == str(folder)
    assert text in shlex.split(page.texts("pre")[0])


def test_another_model_with_many_metrics_and_one_that_repeats(tmp_path):
    lines = ["version 2", "run r0", "attr configname Old", *(f"scalar net.a m{i} {i}" for i in range(15))]
    (tmp_path / "old.sca").write_text("\n".join([*lines, "scalar net.a twice 1", "scalar net.a twice 2", ""]))
    with pytest.warns(UserWarning, match="twice is left out"):
        page = Page(rekeysim.report(tmp_path))
    assert {f"m{i}|1|{i}|" for i in range(15)} <= set(page.texts("tr"))
    assert page.facts()["Versions"] == "not recorded"
    assert page.texts("pre") == ["opp_runall ./MODEL -f omnetpp.ini -c Old"]


def test_a_sweep_too_wide_to_draw_keeps_its_tables(tmp_path):
    grid = {"a": range(25), "b": range(25)}
    write_sweep(tmp_path, grid, ratio, repeat=1, keep=lambda point, _: point["a"] == point["b"])
    with pytest.warns(UserWarning, match="the figures are left out|runs are missing"):
        page = Page(rekeysim.report(tmp_path))
    assert "24|24|1|0.1|" in page.texts("tr")
    assert "the figures are left out" in page.texts("li")[-1]


def test_the_command_on_the_page_repeats_a_sweep_with_its_overrides(tmp_path, cli):
    overrides = ["--repeat=2", "--sim-time-limit=10s", "--**.dropProbability=0.02"]
    chosen = "$installedSas==5 && $keyInterval==25"
    first = rekeysim.run(
        "rrp", "Transport", filter=chosen, overrides=overrides, result_dir=tmp_path / "first"
    )
    command, ini = Page(rekeysim.report(first, metrics="goodput")).texts("pre")
    words = shlex.split(command)
    (tmp_path / words[2]).write_text(ini + "\n")
    done = cli(*words[1:])
    assert done.returncode == 0, done.stderr
    assert rekeysim.summarize(tmp_path / words[-1]).equals(rekeysim.summarize(first))


def recorded_runs(folder):
    return list(origin_of(rekeysim.read_scalars(folder)).runs.values())


@pytest.mark.parametrize("seed", range(10))
def test_any_sweep_is_restored_with_exactly_its_runs(tmp_path, seed):
    draw = random.Random(seed)
    pool = ["1", "10", "100", "15", "1.5", "5", "0.5", "25"]
    a, parallel, b = draw.sample(pool, 3), draw.sample(pool, 3), draw.sample(pool, draw.randint(1, 3))
    grid = list(itertools.product(zip(a, parallel, strict=True), b, range(2)))
    for number, ((x, y), z, repetition) in enumerate(grid):
        settings = {"**.mixed": f"uniform({z}ms, 1{x}ms) + {repetition}ms"}
        point = {"a": x, "parallel": y, "b": z}
        write_run(tmp_path, {"m": 1}, point, repetition=repetition, number=number, settings=settings)
    path = tmp_path / "restored.ini"
    runs = recorded_runs(tmp_path)
    path.write_text(restore_ini(runs))
    assert runs_covering(path.read_text(), runs) == len(grid) == len(rekeysim.runs(path, "Study"))


def test_the_page_does_not_promise_seeds_that_it_cannot_restore(tmp_path):
    for repetition, seed in enumerate((17, 4)):
        write_run(tmp_path, {"m": 1}, repetition=repetition, seed=seed)
    page = Page(rekeysim.report(tmp_path))
    assert page.facts()["Seed sets"] == "4, 17"
    assert "would not give all of them their settings and seeds" in page.texts("main")[0]


def test_the_command_writes_where_it_is_told_and_never_over_a_result(tmp_path, cli):
    result = next(one_point(tmp_path / "my results").iterdir())
    done = cli("report", "my results", "-o", "out/page.html", "--title", "Mine")
    assert (done.returncode, done.stdout) == (0, "out/page.html\n")
    assert Page(tmp_path / "out/page.html").texts("h1") == ["Mine"]
    with pytest.raises(rekeysim.RekeysimError, match=r"does not end in \.html"):
        rekeysim.report(result.parent, result)
    with pytest.raises(rekeysim.RekeysimError, match="cannot write it"):
        rekeysim.report(result.parent, result / "page.html")
    assert result.read_text().startswith("version 3")

import io
import os

import pandas as pd
import pytest

import rekeysim
from manual import DOCS, generate_docs
from rekeysim._cli import main
from rekeysim._validate import table
from rekeysim._validate.check import Bench, Check


def test_every_verdict_and_figure_is_the_one_in_the_manual(monkeypatch, capsys):
    measured = table.measure([], "embedded", None)
    monkeypatch.setattr(table, "measure", lambda *_: measured)
    assert main(["validate", "--csv"]) == 0
    rows = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert ",".join(rows.columns) == "study,check,source,expected,measured,tolerance,kind,verdict"
    assert set(rows.study) == set(table.STUDIES)
    assert list(rows.measured) == pytest.approx([check.measured for _, check in measured], nan_ok=True)
    skipped = rows.verdict == "skipped"
    assert (skipped == ((rows.study == "encryptors") & bool(Bench.why_no_inet()))).all()
    pages = {"validation.md": generate_docs.validation_page(DOCS / "validation.md", measured)}
    assert generate_docs.publish(pages, DOCS, check=True) == 0, capsys.readouterr().out


@pytest.mark.parametrize(
    ("measured", "reason", "status"),
    [(10.5, "", 0), (12, "", 1), (12, "known", 0), (10.5, "known", 1), (float("nan"), "", 1)],
)
def test_a_verdict_other_than_the_documented_one_fails(monkeypatch, capsys, measured, reason, status):
    monkeypatch.setitem(table.STUDIES, "mine", lambda _: [Check("x", "y", 10, measured, 1, reason=reason)])
    assert main(["validate", "--study", "mine"]) == status
    assert ("is documented" in capsys.readouterr().err) == bool(status)


def test_without_inet_its_checks_are_listed_as_skipped(cli, tmp_path):
    bare = {"PATH": os.defpath, "XDG_CONFIG_HOME": str(tmp_path), "HOME": str(tmp_path)}
    bare |= {name: os.environ[name] for name in ("PYTHONPATH",) if name in os.environ}
    done = cli("validate", "--csv", "--study", "encryptors", env=bare)
    assert done.returncode == 0
    assert "skipped 7 checks of encryptors: they need INET" in done.stderr
    rows = pd.read_csv(io.StringIO(done.stdout))
    assert set(rows.verdict) == {"skipped"}
    assert rows.measured.isna().all()
    assert 9.4145 in set(rows.expected)


def test_an_unknown_study_is_named():
    with pytest.raises(rekeysim.RekeysimError, match=r"no checks for 'rpp'.*rrp, keys"):
        rekeysim.validate("rpp")

import io

import pandas as pd
import pytest

import rekeysim
from rekeysim._cli import main
from rekeysim._paths import project_root
from rekeysim._validate import table
from rekeysim._validate.check import Check


def test_every_verdict_and_figure_is_the_one_in_the_manual(capsys):
    assert main(["validate", "--csv"]) == 0
    rows = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert ",".join(rows.columns) == "study,check,source,expected,measured,tolerance,kind,verdict"
    assert set(rows.study) == {"rrp", "keys", "ipseq", "ppk"}
    page = (project_root() / "docs" / "validation.md").read_text()
    for row in rows.itertuples():
        numbers = f"{row.expected:.5g} | {row.measured:.5g} | {row.tolerance:g}"
        assert f"| {row.check} | {row.source} | {numbers} | {row.kind} | {row.verdict} |" in page


@pytest.mark.parametrize(
    ("measured", "reason", "status"),
    [(10.5, "", 0), (12, "", 1), (12, "known", 0), (10.5, "known", 1), (float("nan"), "", 1)],
)
def test_a_verdict_other_than_the_documented_one_fails(monkeypatch, capsys, measured, reason, status):
    monkeypatch.setitem(table.STUDIES, "mine", lambda _: [Check("x", "y", 10, measured, 1, reason=reason)])
    assert main(["validate", "--study", "mine"]) == status
    assert ("is documented" in capsys.readouterr().err) == bool(status)


def test_an_unknown_study_is_named():
    with pytest.raises(rekeysim.RekeysimError, match=r"no checks for 'rpp'.*rrp, keys"):
        rekeysim.validate("rpp")

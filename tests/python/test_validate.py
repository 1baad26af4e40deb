import io
import os

import pandas as pd
import pytest

import rekeysim
from docgen.validation import validation_page
from generate_docs import publish
from manual import DOCS
from rekeysim._cli import main
from rekeysim._validate import table
from rekeysim._validate.check import KINDS, Bench, Check, last_step


@pytest.mark.slow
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
    pages = {"validation.md": validation_page(DOCS / "reference/validation.md", measured)}
    assert publish(pages, DOCS / "reference", check=True) == 0, capsys.readouterr().out

    checks = [check for _, check in measured]
    assert {check.kind for check in checks} == set(KINDS)
    assert all(check.rests_on or check.reason for check in checks if check.kind == "assumed")
    # The pages say that these are the only predictions that agree.
    confirmed = rows[(rows.kind == "predicted") & (rows.verdict == "agrees")]
    assert set(confirmed.source) == {
        "testbed, Linux",
        "Cheng, Table 2",
        "strongSwan 5.9.8",
        "strongSwan 6.1.0",
    }
    # IKEv2 sends 110 packets under each SA, in 1.4 ms, and is then idle for the rest of a 7 ms rekeying.
    gain = rows.set_index("check").loc["gain over IKEv2 at 100 packets a key (%)"]
    assert (gain.expected, gain.verdict) == (50, "agrees")
    assert gain.measured > 100 * (7 / 1.4 - 1)


def test_the_output_leads_with_the_count_of_each_kind(monkeypatch, capsys):
    checks = [
        Check("a", "y", 1, 1, 0, "predicted"),
        Check("b", "y", 1, 2, 0, "predicted", reason="It is off."),
        Check("c", "y", 1, 1, 0, "assumed", rests_on="a guess."),
        Check("d", "y", 1, 1, 0, "assumed", rests_on="a guess."),
        Check("e", "y", 1, float("nan"), 0, "calibrated", skipped="no INET"),
    ]
    monkeypatch.setitem(table.STUDIES, "mine", lambda _: checks)
    assert main(["validate", "--study", "mine"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [" ".join(line.split()[:5]) for line in lines[:6]] == [
        "Kind Rows Agree Differ Skipped",
        "predicted 2 1 1 0",
        "reproduced 0 0 0 0",
        "verified 0 0 0 0",
        "assumed 2 2 0 0",
        "calibrated 1 0 0 1",
    ]
    assert lines[-3:] == ["b: Differs. It is off.", "", "c; d: Rests on a guess."]


@pytest.mark.parametrize(
    ("bound", "agreeing"), [(None, [49, 51]), ("lower", [49, 51, 694]), ("upper", [3, 49, 51])]
)
def test_a_bound_is_met_on_its_side_and_the_value_is_shown_in_full(bound, agreeing):
    values = [3, 49, 51, 694, float("nan")]
    rows = table.tabulate([("mine", Check("x", "y", 50, value, 1, "assumed", bound)) for value in values])
    assert list(rows.measured[rows.verdict == "agrees"]) == agreeing
    assert set(rows.source) == {f"y, {bound} bound" if bound else "y"}


def test_a_threshold_is_found_however_far_it_lies_from_the_start():
    for limit in (*range(40), 10**9):
        assert last_step(limit.__ge__, 8) == limit


@pytest.mark.parametrize(
    ("measured", "reason", "status"),
    [(10.5, "", 0), (12, "", 1), (12, "known", 0), (10.5, "known", 1), (float("nan"), "", 1)],
)
def test_a_verdict_other_than_the_documented_one_fails(monkeypatch, capsys, measured, reason, status):
    check = Check("x", "y", 10, measured, 1, "predicted", reason=reason)
    monkeypatch.setitem(table.STUDIES, "mine", lambda _: [check])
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
    with pytest.raises(rekeysim.RekeysimError, match=r"no checks for 'rpp'.*rrp, linux"):
        rekeysim.validate("rpp")

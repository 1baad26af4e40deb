"""Folders that sweeps have filled: which of them may be read as one study."""

import re

import pytest

from rekeysim import RekeysimError, read_scalars, summarize
from rekeysim._results import pooling
from sca_files import write_run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """One repetition in each of the folders a, b and c, whose builds the test chooses."""
    builds = {}
    monkeypatch.setattr(pooling, "model_of", lambda path: builds.get(path.parent.name))
    for repetition, name in enumerate("abc"):
        write_run(tmp_path / name, {"x": repetition}, repetition=repetition)
    return builds


def test_two_builds_of_the_model_are_refused_even_through_links(tmp_path, folders):
    folders.update(b="1111", c="2222")
    (links := tmp_path / ".links").mkdir()
    for path in list(tmp_path.glob("?/*.sca")):
        (links / path.name).symlink_to(path)
    for results in (tmp_path, read_scalars(tmp_path), links):
        with pytest.raises(RekeysimError, match=r"build of the model:\n  1111 in .*\n  2222 in"):
            summarize(results)


def test_one_build_pools_across_folders_and_with_unrecorded_files(tmp_path, folders):
    folders.update(b="1111", c="1111")
    assert summarize(tmp_path)[["n", "mean"]].iloc[0].tolist() == [3, 1]


def test_a_grown_sweep_reads_with_stale_numbers_and_repeated_ids(tmp_path):
    # First v = 10, 20 with repeat = 1; then, in the same second, v = 5, 10, 20 with repeat = 2.
    first = [(10, 0, 0, 1), (20, 0, 1, 1)]
    second = [(5, 0, 0, 2), (5, 1, 1, 2), (10, 1, 3, 2), (20, 1, 5, 2)]
    for v, repetition, number, repeat in first + second:
        scalars = {"x": v + repetition}
        path = write_run(tmp_path, scalars, {"v": v}, repetition=repetition, number=number, repeat=repeat)
        path.write_text(re.sub(r"(12:00:00)-\d+", r"\1-77", path.read_text()))
    assert read_scalars(tmp_path)["run"].nunique() == 6
    assert summarize(tmp_path)[["v", "n", "mean"]].to_numpy().tolist() == [
        [5, 2, 5.5],
        [10, 2, 10.5],
        [20, 2, 20.5],
    ]

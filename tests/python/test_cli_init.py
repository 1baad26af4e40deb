import rekeysim


def test_the_copies_run_and_a_studys_name_then_means_the_copy(cli, tmp_path, monkeypatch):
    assert cli("init", "my stüdies").returncode == 0
    study = tmp_path / "my stüdies" / "rrp.ini"
    study.write_text(study.read_text().replace("${installedSas=5, 15}", "${installedSas=7}"))

    monkeypatch.chdir(study.parent)
    folder = rekeysim.run("rrp", "Quick", overrides=["--repeat=1", "--sim-time-limit=1s"], progress=False)
    assert set(rekeysim.read_scalars(folder).installedSas) == {7}


def test_an_edited_file_is_kept_and_a_missing_one_comes_back(cli, tmp_path):
    cli("init", ".")
    (tmp_path / "rrp.ini").write_text("mine")
    (tmp_path / "common.ini").unlink()
    done = cli("init", ".")
    assert "Kept rrp.ini" in done.stdout
    assert (tmp_path / "rrp.ini").read_text() == "mine"
    assert "[General]" in (tmp_path / "common.ini").read_text()


def test_a_file_is_no_folder(cli, tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = cli("init", "notes")
    assert (done.returncode, done.stderr) == (1, "rekeysim: error: notes is a file. Name a folder.\n")

"""Reading ini files as people save them, includes, overrides and wildcard patterns."""

import pytest

from config_files import check, write
from rekeysim._config import Origin, list_configs, load_study
from rekeysim._config.patterns import matches
from rekeysim._errors import RekeysimError

TEXT = '[General]\nnetwork = Mine # réseau\n\n[Config A]\ndescription\t=\t"Clé #1"\n*.a = 1 + \\\n2\n'


def pairs(study):
    return [(entry.key, entry.value) for entry in study.runs()[0].entries]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_file_as_people_save_it(tmp_path, encoding, newline):
    ini = tmp_path / "mes études.ini"
    ini.write_text(TEXT, encoding=encoding, newline=newline)
    study = load_study(ini, "A")
    assert pairs(study) == [("description", '"Clé #1"'), ("*.a", "1 + 2"), ("network", "Mine")]
    assert study.runs()[0].entries[1].origin == Origin(ini, 6)
    assert list_configs(ini) == {"General": "", "A": "Clé #1"}


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("latin-1", ":2: byte 0xE9 is not UTF-8"), ("utf-16", ":1: byte 0xFF"), ("utf-16-le", "UTF-8")],
)
def test_other_encodings_are_named(tmp_path, encoding, message):
    ini = tmp_path / "study.ini"
    ini.write_text(TEXT, encoding=encoding)
    with pytest.raises(RekeysimError, match=message):
        load_study(ini, "A")


def test_byte_order_mark_is_named_for_inet(tmp_path):
    write(tmp_path, "\ufeff" + TEXT, "marked.ini")
    with pytest.raises(RekeysimError, match=r"marked\.ini:1: opp_run refuses .* byte-order mark"):
        check(load_study(write(tmp_path, "include marked.ini\n"), "A"), "inet")


def test_include_is_relative_to_its_file_and_keeps_the_section(tmp_path):
    (tmp_path / "sub dir").mkdir()
    write(tmp_path, "*.b=1\ninclude deep.ini\n[General]\n*.e=1\n", "sub dir/part.ini")
    write(tmp_path, "*.c=1\n", "sub dir/deep.ini")
    study = load_study(write(tmp_path, "[A]\n*.a=1\ninclude sub dir/part.ini # why\n*.d=1\n"), "A")
    assert [key for key, _ in pairs(study)] == ["*.a", "*.b", "*.c", "*.d", "*.e"]


def test_include_cycle_is_refused(tmp_path):
    write(tmp_path, "\ninclude study.ini\n", "other.ini")
    with pytest.raises(RekeysimError, match=r"other\.ini:2: .*study\.ini -> other\.ini -> study\.ini"):
        load_study(write(tmp_path, "include other.ini\n"), "General")


@pytest.mark.parametrize(("depth", "copies"), [(40, 1), (20, 2)])
def test_includes_have_limits(tmp_path, depth, copies):
    for level in range(depth):
        write(tmp_path, f"include {level + 1}.ini\n" * copies, f"{level}.ini")
    write(tmp_path, "", f"{depth}.ini")
    with pytest.raises(RekeysimError, match="limit of 32 levels or 1000 files"):
        load_study(tmp_path / "0.ini", "General")


def test_overrides_come_first_sorted_by_key_and_the_later_one_wins(tmp_path):
    overrides = ["--repeat=3", "--*.a=${x}", "--**.a=3", "--repeat=1"]
    study = load_study(write(tmp_path, "[A]\n*.b=${x=7}\n"), "A", overrides)
    assert pairs(study) == [("**.a", "3"), ("*.a", "7"), ("repeat", "1"), ("*.b", "7")]


@pytest.mark.parametrize("override", ["--*.a = 1", "*.a=1", "--repeat", "--*.a=${1,2}", "--extends=Quick"])
def test_override_that_opp_run_would_not_honour_is_refused(override):
    with pytest.raises(RekeysimError, match=r"^command line: "):
        load_study("rrp", "Quick", [override])


def test_unknown_config_gets_the_nearest_name_and_the_list():
    with pytest.raises(RekeysimError, match=r"no config tableiii\. Did you mean TableIII\? .*Quick"):
        load_study("rrp", "tableiii")


def test_unknown_study_lists_the_shipped_ones():
    with pytest.raises(RekeysimError, match=r"^rpp: there is no such ini file\. .*rrp"):
        load_study("rpp", "Quick")


def test_abstract_config_is_neither_listed_nor_run_but_its_heir_is(tmp_path):
    ini = write(tmp_path, "[Base]\nabstract=true\nnetwork=Mine\n[A]\nextends=Base\n")
    assert list(list_configs(ini)) == ["General", "A"]
    check(load_study(ini, "A"), "inet")
    with pytest.raises(RekeysimError, match=r"study\.ini:1: config Base is abstract"):
        check(load_study(ini, "Base"), "inet")


def test_an_abstract_config_is_not_blamed_for_a_variable_that_its_heirs_define(tmp_path):
    ini = write(tmp_path, "[Base]\nabstract=true\n*.a=${n}\n[A]\nextends=Base\n*.b=${n=1,2}\n")
    assert len(load_study(ini, "A").runs()) == 2
    with pytest.raises(RekeysimError, match=r"study\.ini:1: config Base is abstract"):
        load_study(ini, "Base")


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("*.x", "net.x", "net.a.x"),
        ("**.x", "net.a.x", "x"),
        ("n?t", "net", "n.t"),
        ("{a-c_}{^0-9}", "_z", "a1"),
        ("{a-z-}{}x}", "-}", "A}"),
        ("h[0..3]", "h[3]", "h[30]"),
        ("h[12..]", "h[100]", "h[9]"),
        ("h[*]", "h[17]", "h"),
        ("*{17..19}", "963217", "a170"),
        ("g$o[0]", "g$o[0]", "go0"),
        (r"a\*", "a*", "ab"),
    ],
)
def test_pattern(pattern, yes, no):
    assert (matches(pattern, yes), matches(pattern, no)) == (True, False)

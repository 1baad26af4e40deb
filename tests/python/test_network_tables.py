"""Tables as people save them, their faults, and the folder that `rekeysim network` writes."""

import math
import re
from dataclasses import replace

import pandas as pd
import pytest

import rekeysim
from manual import DOCS, ROOT
from rekeysim import RekeysimError
from rekeysim._network.tables import read_layout

LINKS = "a,b,keyRate,dropProbability\nNA,007,12.5kbps,0.01\n007,Zürich Süd,2000bps,\n"
TUNNELS = "a,b,dataRate,keyInterval,priority\nNA,Zürich Süd,64kbps,500ms,2\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(links=LINKS, tunnels=TUNNELS):
        for name, text in (("links.csv", links), ("tunnels.csv", tunnels)):
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return "links.csv", "tunnels.csv"

    return write


@pytest.mark.parametrize(
    "links",
    [
        LINKS,
        "\ufeff" + LINKS.replace("\n", "\r\n"),
        LINKS.replace(",", "\t").replace("\n", "\r"),
        "a;b;keyRate;dropProbability\nNA;007;12,5 kbit/s;0,01\n007;Zürich Süd;2 000 bit/s;\n;;;\n",
        "Our links,,\n\n A ,B, Key rate ,drop_probability,\n\n"
        'NA , "007","12,5 Kbps",1 %\n007,Zu\u0308rich Süd,2kb/s',
        "sep=;\nb;a;keyRate (kbit/s);dropProbability [%];Owner\n"
        "007;NA;12.5;1;me\nZürich\xa0Süd;007;2e3 bps;;\n",
    ],
)
def test_a_table_means_the_same_however_it_was_saved(save, links):
    layout = read_layout(*save(links), [])
    assert layout.sites == ["NA", "007", "Zürich Süd"]
    assert [(each.a, each.b, each.key_rate, each.channel) for each in layout.links] == [
        (0, 1, 12500, {"dropProbability": 0.01}),
        (1, 2, 2000, {}),
    ]


def test_data_frames_give_what_files_give(save):
    frames = [
        pd.read_csv(name, dtype={"a": str, "b": str}, keep_default_na=False, na_values="") for name in save()
    ]
    from_files, from_frames = read_layout(*save(), []), read_layout(*frames, [])
    assert [replace(each, row=each.row + 2) for each in from_frames.links] == from_files.links
    assert [replace(each, row=each.row + 2) for each in from_frames.tunnels] == from_files.tunnels


def test_outages_are_periods_in_seconds(save):
    layout = read_layout(*save('a,b,keyRate,outages\nNA,Zürich Süd,1kbps,"0,5s..2 s,1min-2min; 1e-1h.."'), [])
    assert layout.links[0].outages == ((0.5, 2), (60, 120), (360, math.inf))


def chain(sites):
    return "a,b,keyRate\n" + "".join(f"{each},{each + 1},1kbps\n" for each in range(sites - 1))


FAULTS = [
    (
        LINKS + "\n007,NA,1kbps",
        TUNNELS,
        "links.csv, row 5: row 2 links '007' and 'NA' already. A link serves",
    ),
    (LINKS + "x,x,1kbps", TUNNELS, "links.csv, row 4: b is 'x': that is a too. Name two"),
    (LINKS + ",x,1kbps", TUNNELS, "links.csv, row 4: it has no a. Fill"),
    (LINKS + "x,y,", TUNNELS, "row 4: it has no keyRate and no distance"),
    (LINKS + "x,y,5 furlongs", TUNNELS, "row 4: keyRate is '5 furlongs': 'furlongs' is not a unit for"),
    (LINKS + "x,y,5kB/s", TUNNELS, "'kB/s' is not a unit for this column. Write one of bps, kbps"),
    (LINKS + "x,y,5", TUNNELS, "row 4: keyRate is '5': it has no unit"),
    (LINKS + "x,y,-5kbps", TUNNELS, "it is out of range. Give 0bps to 100Gbps."),
    (LINKS + "x,y,1e999bps", TUNNELS, "it is out of range"),
    (LINKS + "x,y,${x}", TUNNELS, "it cannot be read"),
    (LINKS + 'x,y,"12,500bps"', TUNNELS, "two ways. Write 12500 for thousands, or 12,5000 for a fraction."),
    ("a;b;keyRate\nx;y;12.500bps", TUNNELS, "row 2: keyRate is '12.500bps': 12.500 can be read in two ways"),
    (LINKS + "x,y,1kbps,0,5", TUNNELS, "row 4: the cell '5' has no heading"),
    (LINKS + 'x,"y,1kbps\n', TUNNELS, "links.csv, row 4: its double quotes do not pair up"),
    ("a,b,keyRate,distance\nx,y,1kbps,5km", TUNNELS, "row 2: it has a keyRate and a distance"),
    ("a,b,keyRate,outages\nx,y,1kbps,20s..10s", TUNNELS, "ends before it starts"),
    ("a,b,keyRate,outages\nx,y,1kbps,20s", TUNNELS, "'20s' is no period"),
    ("a,b,keyRate,outage\nx,y,1kbps,", TUNNELS, "links.csv has a column 'outage'. Did you mean outages?"),
    ("a,b,keyRate,key rate\n", TUNNELS, "links.csv has two columns keyRate"),
    ("from,to,keyRate\nx,y,1kbps", TUNNELS, "links.csv has no row with the headings a and b"),
    ("a,b,keyRate\n", TUNNELS, "links.csv has no links"),
    (LINKS.encode("cp1252"), TUNNELS, 'links.csv is not UTF-8 text. Save it as "CSV UTF-8".'),
    (
        LINKS + "x,y,1kbps",
        TUNNELS + "x,NA,1kbps",
        "tunnels.csv, row 3: there is no path between 'x' and 'NA'",
    ),
    (LINKS, TUNNELS + "NA,Zurich Sud,1kbps", "no link names 'Zurich Sud'. Did you mean 'Zürich Süd'?"),
    (LINKS + "x,na,1kbps", TUNNELS + "x,NA,0", "and 'NA'. 'NA' and 'na' are taken as two sites."),
    (LINKS, TUNNELS + "NA,007", "tunnels.csv, row 3: it has no dataRate"),
    (LINKS, TUNNELS + "NA,007,1kbps,1s,1.5", "priority is '1.5': it is not a whole number"),
    (LINKS, "a,b,dataRate,protocol\nNA,007,0,Encryptor", "there is no such IPsec protocol. Write one of: "),
    (LINKS, "a,b,dataRate,protocol,keyInterval\nNA,007,0,strongSwan,1.5s", "counts in steps of 1s"),
    (LINKS, "a,b,dataRate,protocol,keyInterval\nNA,007,0,IKEv2,0s", "keyInterval is '0s': it is too short"),
    (chain(1001), TUNNELS, "row 1001: '1000' is one over the limit of 1,000 sites"),
    (chain(3002), TUNNELS, "links.csv has 3,001 links, and the limit is 3,000"),
    (LINKS, TUNNELS + "NA,007,0\n" * 10_000, "tunnels.csv has 10,001 tunnels, and the limit is 10,000"),
    (LINKS, TUNNELS + "NA,007,0\n" * 501, "row 503: the limits are 3,000 tunnels at a site and 500 between"),
    (chain(34), "a,b,dataRate\n0,33,0", "row 2: '0' and '33' are 33 links apart"),
]


@pytest.mark.parametrize(("links", "tunnels", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_refused_at_its_row_and_nothing_is_written(save, tmp_path, links, tunnels, message):
    with pytest.raises(RekeysimError, match=re.escape(message)):
        rekeysim.network(*save(links, tunnels), "out")
    assert not (tmp_path / "out").exists()


def test_what_may_be_a_slip_gets_a_note(save):
    links = "a,b,keyRate,Owner\nNA,Zürich Süd,1kbps,me\nna,NA,1kbps"
    notes = rekeysim.network(*save(links, "a,b,dataRate,reservedKeyRate\nNA,na,0,900bps")).notes
    assert notes[:2] == (
        "These columns of links.csv are not read: 'Owner'.",
        "'NA' and 'na' are taken as two sites.",
    )
    assert "cannot promise all their reservations: 3." in notes[2]


def test_only_files_that_are_as_it_wrote_them_are_replaced(save, tmp_path):
    ini, ned = rekeysim.network(*save(), "out").ini, tmp_path / "out/KeyNetwork.ned"
    ini.write_text(edited := ini.read_text() + "[Config Mine]\n")
    again = rekeysim.network(*save(LINKS.replace("2000", "3000")), "out")
    assert "3kbps" in ned.read_text()
    assert ini.read_text() == edited
    assert "omnetpp.ini has been edited, so it is kept" in str(again)
    for path, text, problem in (
        (ini, "[General]\n", "was not written by"),
        (ned, ned.read_text().replace("3kbps", "4kbps"), "has been edited"),
        (ini, edited.replace("format 1", "format 2"), "is from a later release"),
    ):
        path.write_text(text)
        with pytest.raises(RekeysimError, match=f"{path.name} {problem}.*--force"):
            rekeysim.network(*save(), "out")
        assert path.read_text() == text
        rekeysim.network(*save(), "out", force=True)
        assert path.read_text() != text


def test_the_command_prints_what_the_manual_shows(cli, tmp_path):
    done = cli(
        "network", *(ROOT / "examples/utility" / each for each in ("links.csv", "tunnels.csv")), "-o", "u"
    )
    shown = re.search(r"```text\n(.*?)```", (DOCS / "guides/network-tables.md").read_text(), re.S)[1]
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(shown)
    assert sorted(each.name for each in (tmp_path / "u").iterdir()) == ["KeyNetwork.ned", "omnetpp.ini"]

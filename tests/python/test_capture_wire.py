"""tshark and scapy judge the packets that the engines write."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.ipsec import AH, ESP, IPSecIntegrityError
from scapy.utils import wrpcap

from captures import (
    STUDY,
    Keys,
    dissect,
    has_right_checksums,
    keys_of,
    needs_tshark,
    packets_of,
    scapy_opens,
    table_of,
)
from rekeysim._paths import project_root
from scenarios import simulate
from sweeps import both_engines

DECLARATION = (project_root() / "src/rekeysim/inet/RekeyingProtocolBase.ned").read_text()
SUITES = re.findall(r'"(?!ipst)([\w-]+)"', re.search(r"dataSuite @enum\((.*?)\)", DECLARATION, re.DOTALL)[1])
FOR_WIRESHARK = [suite for suite in SUITES if re.search("gcm|cbc|null", suite)]
GOOD = "1"


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    """Gives the scalars and the folder of a config, which it runs once."""
    done = {}

    def run(ini, config, engine, only=None):
        if (config, engine) not in done:
            folder = tmp_path_factory.mktemp(config)
            done[config, engine] = simulate(folder, ini, config, engine=engine, filter=only), folder
        return done[config, engine]

    return run


def only_capture(folder, part=""):
    (pcap,) = folder.glob(f"*{part}-#0.pcap")
    return pcap


def is_true(column):
    return column.isin(["1", "True"])


@needs_tshark
@both_engines
def test_tshark_decrypts_and_authenticates_every_esp_packet_of_the_study(captured, engine):
    runs, folder = captured(STUDY, "Capture", engine)
    fields = ("esp.spi", "esp.icv_good", "ip.checksum.status", "udp.checksum.status", "udp.length")
    packets = dissect(only_capture(folder), *fields, "_ws.malformed")
    run = runs.iloc[0]

    assert len(packets) == run.packetsSent - run.packetsHeldBack > 1000
    assert packets["esp.spi"].nunique() > 300
    assert is_true(packets["esp.icv_good"]).all()
    assert (packets[["ip.checksum.status", "udp.checksum.status"]] == GOOD).all(axis=None)
    assert (packets["udp.length"] == "1408").all()
    assert (packets["_ws.malformed"] == "").all()
    assert run.packetsFailedAuthentication == 0


@pytest.mark.slow
@needs_tshark
def test_tshark_refuses_exactly_the_packets_whose_key_is_wrong(captured, tmp_path):
    folder = shutil.copytree(captured(STUDY, "Capture", "embedded")[1], tmp_path / "copy")
    pcap = only_capture(folder)
    victim = packets_of(pcap, ESP)[500]
    key = keys_of(pcap)[victim.src, victim[ESP].spi].cipher
    wrong = bytes([key[0] ^ 1]) + key[1:]
    table_of(pcap).write_text(table_of(pcap).read_text().replace(key.hex(), wrong.hex()))

    packets = dissect(pcap, "esp.spi", "esp.icv_good")
    under_it = packets["esp.spi"] == f"{victim[ESP].spi:#010x}"
    assert under_it.any()
    assert (is_true(packets["esp.icv_good"]) == ~under_it).all()


@pytest.mark.slow
@both_engines
@pytest.mark.parametrize("mode", ["Transport", "Tunnel"])
def test_scapy_verifies_every_packet_of_every_suite(captured, engine, mode):
    # The ciphers are in the core, and INET is slow to start, so there one ESP and one AH suite do.
    suites = SUITES if engine == "embedded" else [SUITES[0], SUITES[-1]]
    only = ",".join(str(SUITES.index(suite)) for suite in suites)
    runs, folder = captured("capture.ini", f"{mode}Suites", engine, only)
    assert (runs.packetsFailedAuthentication == 0).all()
    for suite in suites:
        pcap = only_capture(folder, suite.replace("-", "*"))
        keys, data = keys_of(pcap), []
        for packet in packets_of(pcap):
            protection = packet.payload
            own = keys[packet.src, protection.spi]
            is_control = AH in packet and 5500 in ports_after(protection)
            used = "ah-sha256" if is_control else suite
            plain = scapy_opens(packet, used, own)
            assert has_right_checksums(plain), (suite, plain)
            if not is_control:
                data.append(plain)
                with pytest.raises(IPSecIntegrityError):
                    scapy_opens(packet, used, Keys(own.cipher[::-1], own.integrity[::-1]))

        assert all(isinstance(each.payload, IP) == (mode == "Tunnel") for each in data)
        assert {bytes(each[UDP].payload) for each in data if UDP in each} == {b"?" * 101}
        assert {each[ICMP].type for each in data if ICMP in each} == {0, 8}
        carried = sum(len(each[TCP].payload) for each in data if TCP in each)
        assert carried == (5000 if mode == "Tunnel" else 0)


def ports_after(ah):
    raw = bytes(ah)[(ah.payloadlen + 2) * 4 :]
    return (int.from_bytes(raw[:2]), int.from_bytes(raw[2:4])) if ah.nh == 6 else ()


@needs_tshark
def test_tshark_authenticates_each_suite_that_wireshark_has(captured, tmp_path):
    """All in one file, because tshark is slow to start. The runs share SPIs, so each gives one SA."""
    folder = captured("capture.ini", "TunnelSuites", "embedded")[1]
    merged, rows, chosen = tmp_path / "all.pcap", [], []
    for number, suite in enumerate(FOR_WIRESHARK):
        pcap = only_capture(folder, suite.replace("-", "*"))
        rows.append([row for row in table_of(pcap).read_text().splitlines() if row[0] != "#"][number])
        chosen += [each for each in packets_of(pcap, ESP) if f"{each[ESP].spi:#010x}" in rows[-1]]
    wrpcap(str(merged), chosen)
    table_of(merged).parent.mkdir()
    table_of(merged).write_text("\n".join([*rows, ""]))

    packets = dissect(merged, "esp.spi", "esp.icv_good", "ip.checksum.status")
    assert packets["esp.spi"].nunique() == len(FOR_WIRESHARK) == 7
    assert is_true(packets["esp.icv_good"]).all()
    assert (packets["ip.checksum.status"] == f"{GOOD},{GOOD}").all()


@needs_tshark
@both_engines
def test_tshark_reassembles_the_fragments_inside_a_tunnel(captured, engine):
    runs, folder = captured("capture.ini", "Fragments", engine)
    fields = ("esp.icv_good", "udp.length", "udp.checksum.status", "icmp.type", "icmp.checksum.status")
    packets = dissect(only_capture(folder), *fields)
    run = runs.iloc[0]

    assert len(packets) == run.packetsSent - run.packetsHeldBack
    assert is_true(packets["esp.icv_good"]).all()
    assert set(packets["udp.length"]) == {"", "4008"}
    assert "0" not in set(packets["udp.checksum.status"])
    # INET's own hosts, which send the replies, only declare the checksum of what they fragment.
    echoes = packets[packets["icmp.type"].isin(["8"] if engine == "inet" else ["0", "8"])]
    assert set(echoes["icmp.checksum.status"]) == {GOOD}


@both_engines
@pytest.mark.parametrize("config", ["Rough", "Fragments"])
def test_real_encryption_changes_no_result(captured, tmp_path, engine, config):
    real = captured("capture.ini", config, engine)[0]
    modelled = simulate(tmp_path, "capture.ini", config, "--**.ipsec.capture=false", engine=engine)
    pd.testing.assert_frame_equal(real, modelled, check_exact=True)
    assert not list(tmp_path.glob("*.pcap"))
    if config == "Rough":
        fates = ["packetsOutOfSync", "packetsReplayed", "packetsLostOnLink", "packetsDroppedInQueue"]
        assert (real[fates] > 0).all(axis=None)


@pytest.mark.parametrize("switch", ["**.ipsec.realCrypto", "*.alice.ipsec.capture", "*.bob.ipsec.realCrypto"])
def test_real_encryption_alone_or_at_one_end_changes_no_result(captured, tmp_path, switch):
    runs = simulate(tmp_path, "capture.ini", "RoughModelled", f"--{switch}=true")
    pd.testing.assert_frame_equal(runs, captured("capture.ini", "Rough", "embedded")[0], check_exact=True)
    senders = {packet.src for pcap in tmp_path.glob("*.pcap") for packet in packets_of(pcap)}
    assert senders == ({"10.0.0.1"} if "capture" in switch else set())


def test_packets_are_stamped_as_they_leave_the_processor(captured):
    packets = packets_of(only_capture(captured("capture.ini", "Rough", "embedded")[1]))
    times = pd.Series([int(each.time * 10**9) for each in packets])
    assert times.is_monotonic_increasing
    assert (times % 1000 != 0).any()
    assert times[[each.src == "10.0.0.1" for each in packets]].diff().min() == 3_000_000


def test_only_bypassed_packets_are_in_the_clear(captured):
    packets = packets_of(only_capture(captured("capture.ini", "Bypass", "embedded")[1]))
    assert {each.proto for each in packets} == {1, 50, 51}
    assert all(has_right_checksums(each) for each in packets if ICMP in each)
    assert not any(b"?" * 8 in bytes(each) for each in packets if ICMP not in each)


@pytest.mark.inet
def test_both_engines_write_the_same_esp_packets_and_keys(captured):
    def content(pcap: Path):
        return [(each.time, bytes(each[ESP])) for each in packets_of(pcap, ESP)], keys_of(pcap)

    embedded, inet = (only_capture(captured(STUDY, "Capture", each)[1]) for each in ("embedded", "inet"))
    assert content(embedded) == content(inet)

"""Our modules and packets in OMNeT++'s and INET's own tools. tshark and scapy judge the captures."""

import re
import subprocess

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.ipsec import AH, ESP
from scapy.layers.l2 import Ether
from scapy.utils import rdpcap

import rekeysim
from captures import needs_tshark
from manual import DOCS
from rekeysim._paths import project_root, studies_dir
from scenarios import SCENARIOS

pytestmark = pytest.mark.inet

QUICK = (studies_dir() / "rrp.ini", "Quick", "-r0", "--sim-time-limit=5s")
HOSTS = (SCENARIOS / "capture.ini", "Rough", "--sim-time-limit=1.5s")
GATEWAYS = (SCENARIOS / "capture.ini", "TunnelSuites", "-r0")
FRAGMENTS = (SCENARIOS / "capture.ini", "Fragments", "--sim-time-limit=0.5s")
ENCRYPTORS = (SCENARIOS / "encryptor.ini", "Rotation", "--sim-time-limit=1.5ms")
RING = (SCENARIOS / "key_network.ini", "Scarce", "-r0", "--sim-time-limit=1s", "--warmup-period=0s")
MODELLED = "--**.ipsec.capture=false"
# INET 4.5 has the second name.
COMPUTED = ('--**.checksumMode="computed"', '--**.crcMode="computed"', '--**.fcsMode="computed"')


@pytest.fixture
def opp_run(opp_env, inet_library, tmp_path):
    def call(ini, config, *options, into="results", check=True):
        command = [project_root() / "simulations/run", "-uCmdenv", "-f", ini, "-c", config, *options]
        command.append(f"--result-dir={tmp_path / into}")
        result = subprocess.run(command, env=opp_env, cwd=tmp_path, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout[-2000:] + result.stderr
        return result.stdout + result.stderr

    return call


def datagram_in(ppp_frame):
    content = ppp_frame.partition(b"\x00\x21")[2]  # RFC 1332
    return IP(content[: IP(content).len])


@pytest.fixture
def recorded(opp_run, tmp_path):
    """What INET's PcapRecorder at a node writes."""

    def call(node, *arguments, matching='"*"'):
        file, recorder = tmp_path / "recorded.pcap", f"--*.{node}.pcapRecorder[0]"
        options = [f"--*.{node}.numPcapRecorders=1", f'{recorder}.pcapFile="{file}"']
        options += [f'{recorder}.fileFormat="pcap"', f"{recorder}.packetFilter={matching}"]
        opp_run(*arguments, *COMPUTED, *options)
        frames = list(rdpcap(str(file))) if file.stat().st_size else []
        return [each if Ether in each else datagram_in(bytes(each)) for each in frames]

    return call


def sent_by_first(packets, layer):
    chosen = [each for each in packets if layer in each]
    return [each[layer] for each in chosen if each[IP].src == min(other[IP].src for other in chosen)]


@pytest.mark.parametrize("sweep", [HOSTS, GATEWAYS], ids=["transport", "tunnel"])
def test_the_recorder_writes_the_bytes_of_our_own_capture(recorded, tmp_path, sweep):
    theirs = sent_by_first(recorded("alice", *sweep), ESP)
    ours = sent_by_first(rdpcap(str(next(tmp_path.glob("results/*.pcap")))), ESP)
    assert len(theirs) > 10
    assert list(map(bytes, theirs)) == list(map(bytes, ours))[: len(theirs)]

    modelled = sent_by_first(recorded("alice", *sweep, MODELLED), ESP)
    assert [(each.spi, each.seq, len(each)) for each in modelled] == [(e.spi, e.seq, len(e)) for e in theirs]


@needs_tshark
@pytest.mark.parametrize("sweep", [QUICK, FRAGMENTS], ids=["whole", "fragments"])
def test_wireshark_finds_no_fault_in_what_the_recorder_writes(recorded, tmp_path, sweep):
    packets = recorded("alice", *sweep, MODELLED)

    def count(where):
        command = ["tshark", "-r", tmp_path / "recorded.pcap", "-oip.check_checksum:TRUE", "-Y", where]
        command += ["-otcp.check_checksum:TRUE", "--disable-protocol", "vnc"]
        return len(subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines())

    assert count("ip.checksum.status == 1") == len(packets)
    assert (
        count("ah && tcp.port == 5500 && tcp.checksum.status == 1") == sum(AH in each for each in packets) > 0
    )
    assert count("esp") > 0
    assert count("(ah || esp) && _ws.malformed") == 0


@needs_tshark
def test_the_guides_recorder_keeps_the_packets_of_one_key(opp_run, tmp_path):
    lines = re.findall(r"```ini\n(.*?)```", (DOCS / "guides/omnetpp.md").read_text(), re.S)[1]
    (tmp_path / "mine.ini").write_text(f"include {QUICK[0]}\n[Config Mine]\nextends = Quick\n{lines}")
    opp_run(tmp_path / "mine.ini", "Mine", *QUICK[2:], COMPUTED[1], "--*.metrics.writeTrace=true")
    command = ["tshark", "-r", next(tmp_path.glob("results/*.pcap")), "-Tfields", "-eesp.spi"]
    (spi,) = set(subprocess.check_output(command, text=True).split())
    assert (
        f"alice.rekeying\tprotects data with key 3, SPI {spi}"
        in next(tmp_path.glob("results/*.trace")).read_text()
    )


def test_a_filter_sees_the_fields_of_esp_and_what_is_inside(recorded):
    everything = recorded("alice", *QUICK)
    data = [each[ESP] for each in everything if ESP in each]
    assert len(recorded("alice", *QUICK, matching="expr(has(udp) && udp.destPort == 5000)")) == len(data)
    third = list(dict.fromkeys(each.spi for each in data))[2]
    for condition in ("ipsecEsp.key == 3", f"ipsecEsp.spi == {third} && ipsecEsp.isData"):
        found = recorded("alice", *QUICK, matching=f"expr(has(ipsecEsp) && {condition})")
        assert [each[ESP] for each in found] == [each for each in data if each.spi == third]


@pytest.mark.parametrize(
    "options",
    [['--**.controlTransport="udp"'], [], ['--**.tcp.typename="LinuxTcp"']],
    ids=["udp", "tcp", "linux"],
)
def test_a_control_packet_has_the_name_of_its_message(recorded, options):
    packets = recorded("alice", *QUICK, *options, matching='"keyChangeAck"')
    assert len(packets) > 10
    for each in packets:
        message = (TCP if each[AH].nh == 6 else UDP)(bytes(each[AH])[(each[AH].payloadlen + 2) * 4 :])
        # TCP may cut a backlog in the middle of a message.
        assert bytes(message.payload)[0] == 2 or len(message.payload) % 32 != 0


def test_the_recorder_writes_the_frames_between_encryptors(recorded):
    # Without its wireless features, INET's recorder ignores the signal that it listens to by default.
    frames = recorded("switch", *ENCRYPTORS, '--**.sendingSignalNames="packetSentToLower"')
    encrypted = [each for each in frames if each[Ether].type == 0x88B5]
    assert encrypted
    assert not any(IP in each for each in encrypted)


@pytest.fixture
def guides_config(tmp_path):
    """The file of the guide that shows the log and records an event log."""
    text = re.search(r"```ini\n(.*?)```", (DOCS / "guides/omnetpp.md").read_text(), re.S)[1]
    (tmp_path / "watch.ini").write_text(text.replace("ini/rrp.ini", str(QUICK[0])))
    return tmp_path / "watch.ini", "Watch", "-r0"


def test_ev_has_the_lines_of_the_trace(opp_run, guides_config, tmp_path):
    log = opp_run(*guides_config, "--*.metrics.writeTrace=true", "--record-eventlog=false")
    found = re.findall(r"^([\d.]+) PointToPoint\.(\S+): (.*)$", log, re.M)
    trace = next(tmp_path.glob("results/*.trace")).read_text().splitlines()[1:]
    assert ["\t".join(each) for each in found] == trace
    assert len(trace) > 100


def test_an_event_log_has_named_messages_our_log_and_the_causes_of_events(
    opp_run, guides_config, opp_env, tmp_path
):
    """The sequence chart draws its arrows from each event's cause."""
    opp_run(*guides_config, '--**.controlTransport="udp"', "--sim-time-limit=0.3s", "--**.numApps=0")
    command = ["opp_eventlogtool", "echo", next(tmp_path.glob("results/*.elog"))]
    text = subprocess.check_output(command, env=opp_env, text=True)
    assert re.search(r"^BS .* n keyChangeRequest ", text, re.M)
    events = {each.split()[0]: each for each in text.split("\nE # ")}
    event = next(
        each for each in events.values() if "bob.rekeying: receives keyChangeRequest for key 3" in each
    )
    while "alice.rekeying: sends keyChangeRequest for key 3" not in event:
        event = events[re.search(r" ce (\S+)", event)[1]]


@pytest.mark.parametrize(
    ("sweep", "texts"),
    [
        (QUICK, [r"master: key \d+\\nslave: keys \d+ to \d+\\n\d+ came out of sync,,red", "unlimited key"]),
        (RING, [r"\d+ bits stored", "2 of 2 links up"]),
        (ENCRYPTORS, [r"t=key \d+"]),
    ],
    ids=["link", "network", "encryptors"],
)
def test_displays_show_the_state_and_watching_changes_no_result(opp_run, tmp_path, sweep, texts):
    """Cmdenv can act as a graphical interface, and the event log has each display string."""
    opp_run(*sweep, "--record-eventlog=true", "--cmdenv-fake-gui=true", into="watched")
    text = next(tmp_path.glob("watched/*.elog")).read_text()
    for each in texts:
        assert re.search(each, text), each
    opp_run(*sweep)
    watched, plain = (rekeysim.read_scalars(tmp_path / each).value for each in ("watched", "results"))
    assert watched.equals(plain)


def test_each_direction_of_a_link_draws_from_its_configured_stream(opp_run, tmp_path):
    """With loss in one direction alone, only that direction's seed can matter."""

    def lost(*options):
        one_way = ["--*.bob.pppg$o[0].link.dropProbability=0", "--*.alice.pppg$o[0].link.dropProbability=0.1"]
        opp_run(*QUICK, *one_way, "--**.link.delay=5ms", '--**.controlTransport="udp"', *options)
        return rekeysim.read_scalars(tmp_path / "results").set_index("name").value.to_json()

    first = lost("--seed-1-mt=11", "--seed-2-mt=22")
    assert lost("--seed-1-mt=11", "--seed-2-mt=33") == first
    assert lost("--seed-1-mt=44", "--seed-2-mt=22") != first
    assert lost("--*.alice.pppg$o[0].link.rng-0=3+4", "--seed-7-mt=11") == first


def test_a_link_whose_stream_does_not_exist_stops_the_run(opp_run):
    output = opp_run(*QUICK, "--*.alice.pppg$o[0].link.rng-0=8", check=False)
    assert "RNG index 8 is out of range" in output

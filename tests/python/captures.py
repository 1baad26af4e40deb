"""Reads our captures with outside tools: tshark and scapy."""

import csv
import os
import shutil
import subprocess
from dataclasses import dataclass

import pandas as pd
import pytest
from scapy.layers.inet import IP
from scapy.layers.ipsec import AH, ESP, SecurityAssociation
from scapy.utils import rdpcap

#: The shipped study that has the config Capture.
STUDY = "rrp"

needs_tshark = pytest.mark.skipif(not shutil.which("tshark"), reason="needs Wireshark's tshark on PATH")

_PREFERENCES = (
    "esp.enable_encryption_decode",
    "esp.enable_authentication_check",
    "ip.check_checksum",
    "udp.check_checksum",
    "tcp.check_checksum",
)


def table_of(pcap):
    return pcap.with_suffix(".keys") / "esp_sa"


def dissect(pcap, *fields, where="esp"):
    """A row a packet, as tshark sees it with the run's table. A field that occurs twice has a comma."""
    command = ["tshark", "-n", "-r", pcap, "-Y", where, "-T", "fields"]
    command += [f"-o{name}:TRUE" for name in _PREFERENCES] + [f"-e{field}" for field in fields]
    environment = {**os.environ, "WIRESHARK_CONFIG_DIR": str(table_of(pcap).parent)}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    return pd.DataFrame([line.split("\t") for line in output.splitlines()], columns=fields)


@dataclass(frozen=True)
class Keys:
    cipher: bytes
    integrity: bytes


def keys_of(pcap):
    """By source and SPI, with the SAs that the table holds as comments."""
    lines = [line.removeprefix("#") for line in table_of(pcap).read_text().splitlines() if '"' in line]
    return {
        (source, int(spi, 16)): Keys(bytes.fromhex(cipher[2:]), bytes.fromhex(integrity[2:]))
        for _, source, _, spi, _, cipher, _, integrity in csv.reader(lines)
    }


def packets_of(pcap, layer=IP):
    return [packet for packet in rdpcap(str(pcap)) if layer in packet]


def scapy_opens(packet, suite, keys):
    """The packet without ESP or AH. Raises IPSecIntegrityError unless it is authentic."""
    cipher, _, digest = suite.partition("-sha")
    options = {}
    if digest:
        options |= {"auth_algo": f"SHA2-{digest}-{int(digest) // 2}", "auth_key": keys.integrity}
    names = {"gcm": "AES-GCM", "ccm": "AES-CCM", "cbc": "AES-CBC", "chacha": "CHACHA20-POLY1305"}
    for part, name in names.items():
        if part in cipher:
            options |= {"crypt_algo": name, "crypt_key": keys.cipher}
    if "ccm" in cipher:
        options["crypt_icv_size"] = 12
    layer = AH if cipher == "ah" else ESP
    association = SecurityAssociation(layer, spi=packet[layer].spi, **options)
    return IP(bytes(association.decrypt(IP(bytes(packet)))))


def has_right_checksums(packet):
    """scapy computes the checksums that a packet lacks."""
    fresh = IP(bytes(packet))
    for layer in fresh.iterpayloads():
        if "chksum" in layer.fields:
            del layer.chksum
    return bytes(fresh) == bytes(packet)

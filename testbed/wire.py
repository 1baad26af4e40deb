"""What the IKE and ESP packets in a relay's log show."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address

_UDP = 17
_NAT_TRAVERSAL_PORT = 4500
_CREATE_CHILD_SA = 36
_RESPONSE = 0x20
# RFC 791 and RFC 768: the version, total length, protocol, source and destination port.
_IP_AND_UDP = struct.Struct("!BxH5xB2x4s4x2xH4x")
# RFC 3948 section 2.2 and RFC 7296 section 3.1: the marker, exchange type, flags and message ID.
_MARKED_IKE = struct.Struct("!I18xBBI")


@dataclass(frozen=True)
class Counts:
    rekeys: int  # the SAs that one sender used after its first
    child_exchanges: int  # CREATE_CHILD_SA requests of both peers, without retransmissions
    control_bytes: int  # IKE in both directions, with IP and UDP headers


def count(heads: Iterable[bytes], sender: str) -> Counts:
    """`heads` are the starts of IP packets. kernel-libipsec puts both ESP and IKE on UDP port 4500."""
    address = IPv4Address(sender).packed
    spis, requests, control_bytes = set(), set(), 0
    for head in heads:
        version, length, protocol, source, port = _IP_AND_UDP.unpack_from(head)
        is_keepalive = length == _IP_AND_UDP.size + 1
        if (version, protocol, port) != (0x45, _UDP, _NAT_TRAVERSAL_PORT) or is_keepalive:
            continue
        spi, exchange, flags, message_id = _MARKED_IKE.unpack_from(head, _IP_AND_UDP.size)
        if spi == 0:
            control_bytes += length
            if exchange == _CREATE_CHILD_SA and not flags & _RESPONSE:
                requests.add((source, message_id))
        elif source == address:
            spis.add(spi)
    return Counts(max(len(spis) - 1, 0), len(requests), control_bytes)

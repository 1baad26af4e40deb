"""Turn a pcap or pcapng capture into the CSV of times and sizes that UdpTraceSource replays."""

import argparse
from ipaddress import ip_network
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._traces import read_capture


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("capture", type=Path, metavar="CAPTURE", help="a pcap or pcapng file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="CSV",
        help="the file to write, with a row for the time and size of each IP packet",
    )
    for end, way in (("source", "from"), ("destination", "to")):
        parser.add_argument(
            f"--{end}",
            type=address,
            metavar="ADDRESS",
            help=f"keep only packets {way} this address, or this network, such as 10.1.0.0/16",
        )


def address(text: str) -> object:
    return ip_network(text, strict=False)


def execute(args: argparse.Namespace) -> int:
    if args.output.exists() and args.output.samefile(args.capture):
        raise RekeysimError(f"{args.output} is the capture itself. Name another file with -o.")
    trace = read_capture(args.capture, args.source, args.destination)
    write_whole({args.output: trace.as_csv()})
    seconds = trace.packets[-1][0] - trace.packets[0][0]
    print(
        f"Wrote {len(trace.packets):,} of {trace.frames:,} packets, over {seconds:,.3f} s, to {args.output}. "
        'Replay it with sizeOf = "ipPacket".'
    )
    if trace.senders > 1 and not (args.source or args.destination):
        print(f"They come from {trace.senders:,} addresses, and a replay sends all one way. See --source.")
    return 0

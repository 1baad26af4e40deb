"""Write a QKD network from tables of links and tunnels, and say what key rates it can sustain."""

import argparse
import shlex
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "links",
        metavar="LINKS",
        help="a CSV file with a row for each QKD link; it needs the columns a and b (the two sites) "
        "and keyRate or distance, and may have outages, datarate, delay and dropProbability",
    )
    parser.add_argument(
        "tunnels",
        metavar="TUNNELS",
        help="a CSV file with a row for each tunnel; it needs the columns a, b and dataRate (each "
        "way), and may have keyInterval, protocol, priority and reservedKeyRate",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="write the NED file and omnetpp.ini into this folder (default: only print the key rates)",
    )
    parser.add_argument(
        "--force", action="store_true", help="overwrite those files even if you have edited them"
    )
    parser.add_argument(
        "--effort",
        type=float,
        default=1,
        metavar="FACTOR",
        help="multiply the work that is allowed for a large network; with inf, nothing is left out "
        "(default: 1)",
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._network import network

    found = network(args.links, args.tunnels, args.output, force=args.force, effort=args.effort)
    print(found)
    if found.ini:
        print(f"\nWrote the network. Run it with: rekeysim run {shlex.quote(str(found.ini))}")
    else:
        print("\nAdd -o DIR to write the network for a simulation.")
    return 0

"""Find how many security associations (SAs), and what key interval, Rapid Rekeying needs on your link."""

import argparse
import itertools
import os
import shlex
import sys
from pathlib import Path

from rekeysim._errors import RekeysimError

NO_PLAN = 3

_OPTIONS = {
    "link (alike in both directions, with a queue of 100 packets)": (
        ("--link-rate", "RATE", "the link's bit rate, such as 2Mbps (required without INI)"),
        ("--delay", "TIME", "the one-way delay, such as 15ms (default: 0s)"),
        (
            "--jitter",
            "TIME",
            "draw each packet's delay uniformly within this much of --delay, so that packets overtake "
            "each other (default: none)",
        ),
        ("--drop", "RATIO", "the chance that the link loses a packet, such as 1%% (default: 0)"),
    ),
    "traffic": (
        ("--traffic", "RATE", "the constant rate of UDP payload, such as 1.5Mbps (required without INI)"),
        ("--packet-size", "SIZE", "the payload of one packet (default: 1400B)"),
    ),
    "keys (default: unlimited)": (
        ("--key-rate", "RATE", "the rate at which the QKD link makes secret key, such as 12.5kbps"),
        ("--distance", "LENGTH", "the length of the fibre, such as 25km, in place of --key-rate"),
        (
            "--device",
            "NAME",
            "the QKD system that gives the key rate at that distance: ait (default), ipseq or bb84",
        ),
    ),
    "protocol": (
        ("--transport", "NAME", "what carries the control messages: tcp (default) or udp"),
        (
            "--tcp",
            "NAME",
            "the model of TCP: inet (default), as in the paper's simulation, or linux, which is "
            "nearer to what you will deploy",
        ),
        ("--suite", "NAME", "the cipher suite that protects the data (default: aes256ccm12)"),
    ),
    "targets (give at least one of the first four)": (
        (
            "--max-rekeying-loss",
            "RATIO",
            "the highest mean rekeyingLossRatio, which is the share of packets that the protocol "
            "costs, such as 0.1%%",
        ),
        (
            "--max-out-of-sync",
            "RATIO",
            "the highest mean outOfSyncRatio, which is the share of arriving packets whose key the "
            "receiver lacks; it ignores packets that the sender holds back during a reset",
        ),
        (
            "--min-deciphered",
            "RATIO",
            "the lowest mean decipheredRatio, which is the share of sent packets that are deciphered; "
            "the link's own losses count against it",
        ),
        ("--min-goodput", "RATE", "the lowest mean goodput, of all sources together"),
        ("--max-data-per-key", "SIZE", "the most data under one data key in any run, such as 10MB"),
        (
            "--max-data-bits-per-key-bit",
            "N",
            "the highest mean dataBitsPerKeyBit, the paper's security ratio; it also counts control "
            "keys, which protect no data",
        ),
        ("--max-sas", "N", "the most SAs that the plan may install (default: 10000)"),
        (
            "--max-interval",
            "TIME",
            "the longest key interval that the plan may have (default: 60s, the paper's longest)",
        ),
    ),
    "search": (
        (
            "--duration",
            "TIME",
            "the length of a run, which then starts with an empty key store; it includes the config's "
            "warm-up, or else one of 10s or half the run, whichever is less (default: sized to the "
            "key interval)",
        ),
        ("--effort", "FACTOR", "multiply the number of runs, to decide close cases (default: 1)"),
        ("--seed", "N", "choose another set of seeds, from 0 to 499 (default: 0)"),
    ),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ini",
        metavar="INI",
        nargs="?",
        help="take the link, traffic, keys and times from this ini file or shipped study, whose values "
        "the options replace; it must use PointToPoint and UdpTrafficSource, and a run must hold "
        "10 key intervals",
    )
    actions = [
        parser.add_argument(
            "-c", "--config", default="General", help="the config of that file to use (default: General)"
        ),
        parser.add_argument(
            "-r",
            "--filter",
            help="choose one point, such as '$delay==15', if the config sweeps more than the SAs and the "
            "key interval",
        ),
        parser.add_argument(
            "-o",
            "--output",
            type=Path,
            metavar="FILE",
            help="the ini file to write (default: plan.ini, or plan-N.ini if that exists)",
        ),
        parser.add_argument("--force", action="store_true", help="overwrite that file if it exists"),
        parser.add_argument(
            "-j",
            "--jobs",
            type=int,
            metavar="N",
            help="how many runs to do at a time; it does not affect the results (default: one for each core)",
        ),
    ]
    for title, options in _OPTIONS.items():
        group = parser.add_argument_group(title)
        actions += [group.add_argument(flag, metavar=metavar, help=text) for flag, metavar, text in options]
        if title == "traffic":
            actions.append(
                group.add_argument(
                    "--both-ways",
                    action="store_true",
                    help="send the same traffic in the other direction too",
                )
            )
    parser.set_defaults(overrides=(), own_options={flag for each in actions for flag in each.option_strings})
    parser.epilog = (
        "Quantities take the units of ini files, and a ratio is written as 0.1% or 0.001. You can override "
        "other parameters as for run, as in '--**.tcp.nagleEnabled=false'. If one of the options above would "
        "leave an override without effect, the command stops and says so. It otherwise prints a report and "
        f"writes an ini file that runs the plan. The exit status is {NO_PLAN} if nothing meets the targets, "
        "1 for bad input and 2 for a malformed command line."
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._config import load_study
    from rekeysim._plan import NoPlanError, plan
    from rekeysim._plan.result import check_destination

    output: Path = args.output or (Path("plan.ini") if args.force else _free_name())
    check_destination(output, args.force)
    if args.ini and output.exists():
        sections = load_study(args.ini, args.config).ini.sections.values()
        files = {entry.origin.file for section in sections for entry in section.entries}
        files |= {section.origin.file for section in sections}
        if any(file and output.samefile(file) for file in files):
            raise RekeysimError(f"{output} is an input of this plan. Name another file.")

    names = [flag[2:].replace("-", "_") for options in _OPTIONS.values() for flag, _, _ in options]
    names += ["both_ways", "filter", "overrides", "jobs"]
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    try:
        found = plan(args.ini, args.config, **given)
    except NoPlanError as error:
        print(f"rekeysim: {error}", file=sys.stderr)
        return NO_PLAN
    print(found)
    found.write(output, overwrite=args.force)
    print(f"\nWrote {output}. Run it with: rekeysim run {shlex.quote(str(output))}")
    print("Add --engine inet to run it on INET, which has no trains and is slow at high rates.")
    return 0


def _free_name() -> Path:
    names = itertools.chain(["plan.ini"], (f"plan-{number}.ini" for number in itertools.count(2)))
    return Path(next(name for name in names if not os.path.lexists(name)))

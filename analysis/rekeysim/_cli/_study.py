"""The arguments that choose runs, for the commands that take a study."""

import argparse


def add_study_arguments(parser: argparse.ArgumentParser, *others: argparse.Action, notes: str = "") -> None:
    """``others`` are the command's further options, and ``notes`` end its help."""
    parser.add_argument("ini", metavar="INI", help="an ini file, or the name of a shipped study such as rrp")
    config = parser.add_argument(
        "-c", "--config", default="General", help="the config of that file to use (default: General)"
    )
    chosen = parser.add_argument(
        "-r",
        "--filter",
        help="choose runs by number, as in 0,4..7, or by value, as in '$installedSas==15' (default: "
        "all runs)",
    )
    own = {flag for action in (config, chosen, *others) for flag in action.option_strings}
    parser.set_defaults(overrides=(), own_options=own)
    parser.epilog = (
        "Any other --name=value overrides a setting of the ini file, as it does for opp_run. The "
        f"= is required: --repeat=5 --sim-time-limit=60s '--**.installedSas=40'. {notes}"
    )

"""The arguments that choose runs, for the commands that take a study."""

import argparse


def add_study_arguments(parser: argparse.ArgumentParser, *others: argparse.Action) -> None:
    """``others`` are the command's further options. Any other ``--name=value`` is an override."""
    parser.add_argument("ini", metavar="INI", help="an ini file, or the name of a shipped study such as rrp")
    config = parser.add_argument("-c", "--config", default="General", help="the config (default: General)")
    chosen = parser.add_argument(
        "-r", "--filter", help="run numbers such as 0,4..7, or an expression such as '$installedSas==15'"
    )
    own = {flag for action in (config, chosen, *others) for flag in action.option_strings}
    parser.set_defaults(overrides=(), own_options=own)
    parser.epilog = (
        "Overrides are written as for opp_run: --repeat=5 --sim-time-limit=60s '--**.installedSas=40'"
    )

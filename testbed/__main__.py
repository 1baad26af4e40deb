"""Runs the parts one after another, and writes each part's files as soon as it ends."""

import resource
import signal
import subprocess
import sys
import tempfile

from . import charon, linux, machine, results, strongswan
from .lab import Lab, MeasurementError
from .options import Options, parse
from .results import Row


def measure_tcp(options: Options) -> dict[str, list[Row]]:
    links = [options.link] if options.link else linux.REQUEST_LINKS
    seconds, runs = options.seconds or 870, options.runs or 8
    print(f"Measuring requests over TCP for {seconds} s", flush=True)
    with Lab() as lab:
        rows = linux.measure_requests(lab, links, seconds, runs, options.congestion_control)
        return {"linux-tcp.csv": list(rows)}


def measure_bulk(options: Options) -> dict[str, list[Row]]:
    links = [options.link] if options.link else linux.BULK_LINKS
    seconds, runs = options.seconds or 600, options.runs or 4
    print(f"Measuring bulk TCP for {seconds} s", flush=True)
    with Lab() as lab:
        rows = linux.measure_bulk(lab, links, seconds, runs, options.congestion_control)
        return {"linux-bulk.csv": list(rows)}


def measure_strongswan(options: Options) -> dict[str, list[Row]]:
    cases, messages = [], []
    for link in [options.link] if options.link else strongswan.LINKS:
        seconds = options.seconds or (600 if link.loss else 120)
        print(f"Measuring strongSwan at a loss of {link.loss:g}, in runs of {seconds} s", flush=True)
        case_rows, message_rows = strongswan.measure(link, seconds, options.runs or 4)
        cases += case_rows
        messages += message_rows
    for rows in cases, messages:
        rows.sort(key=lambda row: str(row["case"]))
    return {"strongswan.csv": cases, "strongswan-messages.csv": messages}


MEASURE = {"tcp": measure_tcp, "bulk": measure_bulk, "strongswan": measure_strongswan}


def prepare(options: Options) -> None:
    """Find what is missing now, and not after the first part."""
    machine.check()
    if {"tcp", "bulk"} & set(options.parts):
        machine.check_congestion_control(options.congestion_control)
    if "strongswan" in options.parts:
        charon.check()
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.output).close()
    except OSError as error:
        raise MeasurementError(
            f"Cannot write to {options.output}: {error.strerror}. Change --output."
        ) from None
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def main() -> int:
    options = parse()
    for stop in signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, signal.default_int_handler)
    try:
        prepare(options)
        for part in options.parts:
            for name, rows in MEASURE[part](options).items():
                results.write(options.output / name, [row | machine.versions() for row in rows])
                print(f"Wrote {options.output / name}", flush=True)
                for warning in results.disturbances(rows):
                    print(f"Warning: {warning}", file=sys.stderr)
    except (MeasurementError, OSError, subprocess.TimeoutExpired) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. The namespaces and their processes are gone.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

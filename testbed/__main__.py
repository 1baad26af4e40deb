"""Runs the parts one after another, and writes each part's files as soon as it ends."""

import resource
import signal
import subprocess
import sys
import tempfile

from . import linux, machine, results
from .lab import Lab, MeasurementError
from .options import Options, parse
from .results import Row


def measure(part: str, options: Options) -> dict[str, list[Row]]:
    seconds = options.seconds or (870 if part == "tcp" else 600)
    runs = options.runs or (8 if part == "tcp" else 4)
    own_links = [options.link] if options.link else []
    control = options.congestion_control
    print(f"Measuring {part} for {seconds} s", flush=True)
    with Lab() as lab:
        if part == "tcp":
            links = own_links or linux.REQUEST_LINKS
            return {"linux-tcp.csv": list(linux.measure_requests(lab, links, seconds, runs, control))}
        if part == "bulk":
            links = own_links or linux.BULK_LINKS
            return {"linux-bulk.csv": list(linux.measure_bulk(lab, links, seconds, runs, control))}
        #SWAN


def prepare(options: Options) -> None:
    """Find what is missing now, and not after the first part."""
    machine.check()
    if {"tcp", "bulk"} & set(options.parts):
        machine.check_congestion_control(options.congestion_control)
    #CHECK
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.output).close()
    except OSError as error:
        raise MeasurementError(f"Cannot write to {options.output}: {error.strerror}. Change --output.") from None
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def main() -> int:
    options = parse()
    for stop in signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, signal.default_int_handler)
    try:
        prepare(options)
        for part in options.parts:
            for name, rows in measure(part, options).items():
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

"""The driver for an engine on this machine."""

from pathlib import Path

from rekeysim._sweep.campaign import Engine
from rekeysim._sweep.embedded import EmbeddedDriver, embedded_driver
from rekeysim._sweep.inet import InetDriver, inet_driver
from rekeysim._sweep.progress import notify


def local_driver(engine: Engine, jobs: int, timeout: float, result_dir: Path) -> EmbeddedDriver | InetDriver:
    if engine == "inet":
        return inet_driver(jobs, timeout, result_dir, notify)
    return embedded_driver(jobs, timeout, result_dir)

"""Ctrl-C at chosen moments of start-up."""

import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys, time

def plainly():
    signal.raise_signal(signal.SIGINT)

def as_an_import_error():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def in_a_finalizer():
    type("Lock", (), {{"__del__": lambda self: plainly()}})()
    time.sleep(30)

class Finder:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            {how}()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
sys.modules.pop({module!r}, None)
from rekeysim._cli import main
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("argparse", "plainly"),
        ("rekeysim._version", "plainly"),
        ("rekeysim._cli.plot", "plainly"),
        ("numpy", "as_an_import_error"),
        ("numpy", "in_a_finalizer"),
    ],
)
def test_ctrl_c_while_a_module_loads_exits_130(tmp_path, module, how):
    command = [sys.executable, "-c", PROGRAM.format(module=module, how=how), "summary", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "rekeysim: interrupted\n")

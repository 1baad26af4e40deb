"""Simulation of IPsec keyed by QKD. Only the names in ``__all__`` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from rekeysim._errors import RekeysimError

__all__ = ["RekeysimError", "__version__", "plot", "read_scalars", "run", "runs", "summarize"]

# Names load on first use, so that a sweep does not wait for pandas and matplotlib.
_HOMES = {
    "__version__": "_version",
    "plot": "_plots",
    "read_scalars": "_results",
    "run": "_sweep.api",
    "runs": "_sweep.api",
    "summarize": "_results",
}

if TYPE_CHECKING:
    from rekeysim._plots import plot
    from rekeysim._results import read_scalars, summarize
    from rekeysim._sweep.api import run, runs
    from rekeysim._version import __version__
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__

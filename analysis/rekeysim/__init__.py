"""Simulation of IPsec keyed by QKD. Only the names in ``__all__`` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from rekeysim._errors import RekeysimError

__all__ = [
    "NoPlanError",
    "RekeysimError",
    "__version__",
    "compare",
    "network",
    "out_of_sync_probability",
    "plan",
    "plot",
    "rare",
    "read_histograms",
    "read_parameters",
    "read_scalars",
    "read_statistics",
    "read_vectors",
    "rekeying_loss_probability",
    "report",
    "run",
    "runs",
    "stream_vectors",
    "summarize",
    "timeline",
    "to_latex",
    "validate",
]

# Names load on first use, so that a sweep does not wait for pandas and matplotlib.
_HOMES = {
    "NoPlanError": "_plan",
    "__version__": "_version",
    "compare": "_compare",
    "network": "_network",
    "out_of_sync_probability": "_formula",
    "plan": "_plan",
    "plot": "_plots",
    "rare": "_rare",
    "read_histograms": "_results",
    "read_parameters": "_results",
    "read_scalars": "_results",
    "read_statistics": "_results",
    "read_vectors": "_results",
    "rekeying_loss_probability": "_formula",
    "report": "_report",
    "run": "_sweep.api",
    "runs": "_sweep.api",
    "stream_vectors": "_results",
    "summarize": "_results",
    "timeline": "_plots",
    "to_latex": "_latex",
    "validate": "_validate",
}

if TYPE_CHECKING:
    from rekeysim._compare import compare
    from rekeysim._formula import out_of_sync_probability, rekeying_loss_probability
    from rekeysim._latex import to_latex
    from rekeysim._network import network
    from rekeysim._plan import NoPlanError, plan
    from rekeysim._plots import plot, timeline
    from rekeysim._rare import rare
    from rekeysim._report import report
    from rekeysim._results import (
        read_histograms,
        read_parameters,
        read_scalars,
        read_statistics,
        read_vectors,
        stream_vectors,
        summarize,
    )
    from rekeysim._sweep.api import run, runs
    from rekeysim._validate import validate
    from rekeysim._version import __version__
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__

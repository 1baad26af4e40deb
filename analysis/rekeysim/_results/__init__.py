"""Reading OMNeT++ result files, and statistics over their runs."""

from rekeysim._results.scalars import read_scalars
from rekeysim._results.summary import summarize

__all__ = ["read_scalars", "summarize"]

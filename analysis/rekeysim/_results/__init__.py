"""Reading OMNeT++ result files, and statistics over their runs."""

from rekeysim._results.records import read_histograms, read_parameters, read_statistics
from rekeysim._results.scalars import read_scalars
from rekeysim._results.summary import summarize
from rekeysim._results.vectors import read_vectors, stream_vectors

__all__ = [
    "read_histograms",
    "read_parameters",
    "read_scalars",
    "read_statistics",
    "read_vectors",
    "stream_vectors",
    "summarize",
]

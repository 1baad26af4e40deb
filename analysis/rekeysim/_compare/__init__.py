"""Comparison of two sets of results."""

from rekeysim._compare.comparison import compare

__all__ = ["compare"]

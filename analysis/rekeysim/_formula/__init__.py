"""The out-of-sync probability of Rapid Rekeying over UDP. docs/formula.md derives it."""

from rekeysim._formula.probability import out_of_sync_probability

__all__ = ["out_of_sync_probability"]

"""Published figures beside those that rekeysim computes."""

from rekeysim._validate.table import validate

__all__ = ["validate"]

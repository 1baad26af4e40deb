"""Losses of Rapid Rekeying that are too rare for plain runs. docs/guides/rare-events.md has the method."""

from rekeysim._rare.api import rare

__all__ = ["rare"]

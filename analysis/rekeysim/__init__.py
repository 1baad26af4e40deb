"""Simulation of IPsec keyed by QKD. Only the names in ``__all__`` are public."""

from rekeysim._errors import RekeysimError

__all__ = ["RekeysimError"]

"""The installed version, which the build takes from ``src/rekeysim/core/base/version.h``."""

from importlib.metadata import version

__version__ = version("rekeysim")

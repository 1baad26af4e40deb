"""What Rapid Rekeying loses over UDP. docs/models/formula.md derives it."""

from rekeysim._formula.probability import out_of_sync_probability, rekeying_loss_probability

__all__ = ["out_of_sync_probability", "rekeying_loss_probability"]

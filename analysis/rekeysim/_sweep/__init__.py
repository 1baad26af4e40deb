"""Sweeps: a campaign says what to run, a driver runs it, a store keeps it, and the runner joins the three."""

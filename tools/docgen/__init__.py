"""The parts of tools/generate_docs.py: one module for each kind of generated page."""

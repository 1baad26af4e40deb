"""Measures real Linux TCP and real strongSwan in network namespaces. See docs/reference/testbed.md."""

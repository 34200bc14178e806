"""Peers, and scripts that print the tables in the docs. Run each as ``python -m benchmarks.NAME FOLDER``."""

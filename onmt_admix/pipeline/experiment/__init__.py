"""Grids of systems and seeds: reading, running and reporting."""

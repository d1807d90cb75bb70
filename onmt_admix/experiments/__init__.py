"""Grids of systems and seeds: planning, running and reporting."""

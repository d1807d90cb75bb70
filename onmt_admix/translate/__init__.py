"""Putting a model to work. Nothing here imports torch, unless it is given a checkpoint."""

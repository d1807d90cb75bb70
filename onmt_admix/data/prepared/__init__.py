"""The prepared folder: writing it, its configs and its manifest."""

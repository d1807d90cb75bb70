"""Translating on the host: as an engine, and as `onmt_translate`."""

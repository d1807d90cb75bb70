"""Translating on the host: as an engine, and as `onmt_translate`."""

import onmt  # noqa: F401

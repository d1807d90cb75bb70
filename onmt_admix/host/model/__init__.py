"""The host's model and its checkpoints: mixing, packing, averaging and conversion."""

import onmt  # noqa: F401

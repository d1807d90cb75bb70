"""From lines of text to token ids, through the host's transforms."""

import onmt  # noqa: F401

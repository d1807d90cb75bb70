"""From a config to checked settings."""

import onmt  # noqa: F401

"""The trainer for configs that name a method."""

import onmt  # noqa: F401

"""Text, noise, branches and divergences. Nothing here knows the host."""

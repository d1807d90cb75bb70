"""A phrase-based baseline. It needs the `smt` extra, and only its command imports it."""

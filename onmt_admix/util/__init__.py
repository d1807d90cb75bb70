"""Plumbing: files, lines of text, processes, errors, options, YAML and tables."""

"""Scores, significance and robustness."""

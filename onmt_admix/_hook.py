"""Waits for OpenNMT-py."""

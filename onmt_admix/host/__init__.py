"""The only package that imports OpenNMT-py."""

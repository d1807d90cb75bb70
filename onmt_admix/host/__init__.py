"""The only package that imports OpenNMT-py."""

# Importing the host loads the plugin. That has to happen before any one of its modules is half run.
import onmt  # noqa: F401

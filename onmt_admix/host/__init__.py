"""The only package that imports OpenNMT-py.

Importing that loads the plugin, which has to happen before any module here is half run. So each
sub-package imports it first.
"""

"""AdMix for OpenNMT-py. This file is loaded at every interpreter start: it imports nothing."""

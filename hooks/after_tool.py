"""Runs after a command or an edit in a host. With nothing waiting to join, it only looks for a few files."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from host_hooks.joining import join_what_waits

join_what_waits(sys.stdin.buffer.read().decode("utf-8", "replace"))

"""Runs when a host has compacted an agent's context. The lessons that it was shown may then be shown again."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from host_hooks.shown_lessons import forget_shown_lessons

forget_shown_lessons(sys.stdin.buffer.read().decode("utf-8", "replace"))

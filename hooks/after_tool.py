"""Runs after a command or an edit in a host. It moves any state left by a sandbox to the clone's shared state."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from host_hooks.joining import join_pending_state

join_pending_state(sys.stdin.buffer.read().decode("utf-8", "replace"))

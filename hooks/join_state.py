"""Started by `host_hooks.joining`, to move a working tree's state into its clone's shared state.

It must work before any package is installed, so all that it imports may use only the standard library.
"""

import os
import sys

SCRIPT = os.path.realpath(__file__)

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(SCRIPT)), "scripts"))
sys.dont_write_bytecode = True

import bootstrap  # noqa: E402

bootstrap.prepare_interpreter(SCRIPT)

from pathlib import Path  # noqa: E402

from bootstrap import bytecode  # noqa: E402

bytecode.keep_in_cache()

from review_loop.panel.transfer.joining import join_worktree_state  # noqa: E402

join_worktree_state(Path(sys.argv[1]))

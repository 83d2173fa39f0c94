"""Started by `host_hooks.joining`, with a working tree. Joining needs none of the installed packages."""

import os
import sys

SCRIPT = os.path.realpath(__file__)

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(SCRIPT)), "scripts"))
sys.dont_write_bytecode = True

import bootstrap  # noqa: E402

bootstrap.take_over(SCRIPT)

from pathlib import Path  # noqa: E402

from bootstrap import bytecode  # noqa: E402

bytecode.keep_in_cache()

from review_loop.panel.transfer.joining import join_worktree_state  # noqa: E402

join_worktree_state(Path(sys.argv[1]))

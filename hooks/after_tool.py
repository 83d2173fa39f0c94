"""Runs after a command or an edit in a host, and after a command that failed.

It moves any state left by a sandbox to the clone's shared state, and shows the lessons of code that a command edited.
"""

import os
import sys

os.umask(0o077)  # Whatever a hook writes is for its owner alone.
sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from bootstrap import import_compiled, use_cached_bytecode  # noqa: E402

import_compiled("host_hooks.joining")
import_compiled("host_hooks.prefilter")

from host_hooks.folders import baseline_file, field  # noqa: E402
from host_hooks.joining import join_pending_state  # noqa: E402
from host_hooks.prefilter import command_may_matter  # noqa: E402

event = sys.stdin.buffer.read().decode("utf-8", "replace")
join_pending_state(event)
is_shell = field(event, "tool_name") in ("Bash", "PowerShell")
if is_shell and (os.path.exists(baseline_file(event)) or command_may_matter(event, field(event, "cwd"))):
    use_cached_bytecode()
    from host_hooks.around_command import after_command

    sys.stdout.write(after_command(event))

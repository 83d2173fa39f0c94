"""Started by `host_hooks.lessons`, to ask the package about an edit. Unlike the launcher, it installs nothing."""

import gc
import os
import sys

SCRIPT = os.path.realpath(__file__)

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(SCRIPT)), "scripts"))
sys.dont_write_bytecode = True

import bootstrap  # noqa: E402

bootstrap.prepare_interpreter(SCRIPT)

from bootstrap import bytecode, environment  # noqa: E402

bytecode.keep_in_cache()

if environment.is_complete(packages := environment.environment_folder(environment.lock_file("core"))):
    sys.path.append(packages)
    gc.set_threshold(100_000)  # Most objects live to the end, so collecting often, or at exit, wastes time.

    from review_loop.install.edit_hook.reply import lessons_for_edit

    sys.stdout.write(lessons_for_edit(sys.stdin.read()))
    gc.freeze()
else:
    sys.stdout.write('{"fault": "review-loop is not set up yet, which its first command does."}')

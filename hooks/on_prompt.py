"""Runs when a person sends a message or answers a question. Where review-loop is not in use, it imports nothing more.

It prints nothing, since a host would hand that to the model.
"""

import os
import sys

_MARKER_FILES = ("REVIEW-LESSONS.md", ".review-loop.yml", ".review-loop")
_TRIGGER_WORDS = ("lesson", "on purpose", "overrid", "apprentice")


def is_in_use(folder: str) -> bool:
    parent = os.path.dirname(folder)
    markers = (*(os.path.join(folder, name) for name in _MARKER_FILES), shared_state_folder(folder))
    return any(map(os.path.exists, markers)) or (parent != folder and is_in_use(parent))


os.umask(0o077)  # Whatever a hook writes is for its owner alone.
sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from bootstrap import import_compiled  # noqa: E402

import_compiled("host_hooks.joining")

from host_hooks.folders import conversation_file, field, shared_state_folder  # noqa: E402
from host_hooks.joining import join_pending_state  # noqa: E402

event = sys.stdin.buffer.read().decode("utf-8", "replace")
prompt = event.partition('"prompt"')[2].lower()
has_trigger_word = any(word in prompt for word in _TRIGGER_WORDS)
if is_in_use(os.getcwd()) or has_trigger_word or os.path.exists(conversation_file(field(event, "session_id"))):
    from host_hooks.typed_text import record_message

    record_message(event)
join_pending_state(event)

"""Runs when a person sends a message or answers a question. Where review-loop is not in use, it imports nothing more.

It prints nothing, since a host would hand that to the model.
"""

import os
import sys

_SIGNS = ("REVIEW-LESSONS.md", ".review-loop.yml", ".review-loop")
_WORDS = ("lesson", "on purpose", "overrid", "apprentice")


def is_in_use(folder: str) -> bool:
    above = os.path.dirname(folder)
    signs = (*(os.path.join(folder, name) for name in _SIGNS), shared_state_of(folder))
    return any(map(os.path.exists, signs)) or (above != folder and is_in_use(above))


os.umask(0o077)  # Whatever a hook writes is for its owner alone.
sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from host_hooks.conversation import file_of  # noqa: E402
from host_hooks.folders import shared_state_of  # noqa: E402
from host_hooks.joining import join_what_waits  # noqa: E402

event = sys.stdin.buffer.read().decode("utf-8", "replace")
said = event.partition('"prompt"')[2].lower()
conversation = event.partition('"session_id"')[2].partition('"')[2].partition('"')[0]
if is_in_use(os.getcwd()) or any(word in said for word in _WORDS) or os.path.exists(file_of(conversation)):
    from host_hooks.typed import remember

    remember(event)
join_what_waits(event)

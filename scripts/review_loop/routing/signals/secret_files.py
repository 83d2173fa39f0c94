"""Untracked files that hold secrets. They are read here alone, and only the names of signals come out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from review_loop.change.limits import LARGEST_PATCH
from review_loop.change.model import Change, Hunk, Omission
from review_loop.change.sides import text_lines
from review_loop.git.snapshot import Unreadable, WorkTree
from review_loop.masking import learn
from review_loop.routing.signals.credentials import credential_signals
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.roles import role_of


def secret_file_signals(change: Change) -> Iterator[Signal]:
    for file in change.files:
        if file.omission is Omission.SECRETS and isinstance(change.head, WorkTree):
            with suppress(Unreadable):
                lines = text_lines(change.head.read_secrets(file.path, LARGEST_PATCH.size))
                opened = replace(file, new_lines=lines, hunks=(Hunk(range(1, 1), range(1, len(lines) + 1)),))
                learn(opened.new_text, file.path)
                role = role_of(file)
                old, new = Version(opened, role, is_new=False), Version(opened, role, is_new=True)
                yield from credential_signals([Edit(opened, role, False, old, new, "")])

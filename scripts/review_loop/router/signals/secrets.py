"""Detect private keys and tokens in any file. A signal names the kind of secret, and never quotes it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from review_loop.core.change.change import Change, Hunk, Omission
from review_loop.core.change.limits import LARGEST_PATCH
from review_loop.core.change.versions import text_lines
from review_loop.core.git.snapshot import Unreadable, WorkTree
from review_loop.core.languages.roles import Role, role_of
from review_loop.core.levels import Level
from review_loop.core.masking import remember_secrets_in
from review_loop.router.signals.edits import Detection, EditSide, FileEdit, introduced
from review_loop.router.signals.signal import Signal

_KINDS = (  # A description, markers that must be present before the pattern is tried, and the pattern.
    ("a private key", ("PRIVATE KEY",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?s:.{0,120}?)[\w+/]{40}"),
    ("an AWS access key", ("AKIA", "ASIA"), r"\b(?:AKIA|ASIA)[A-Z2-7]{16}\b"),
    ("a GitHub token", ("ghp_", "gho_", "ghs_", "ghu_", "github_pat_"), r"\b(?:gh[posu]|github_pat)_\w{36,255}"),
    ("a GitLab token", ("glpat-",), r"\bglpat-[\w-]{20}"),
    ("a Slack token", ("xox",), r"\bxox[abps]-\d{8,15}-[\w-]{16,80}"),
    ("a live Stripe key", ("k_live_",), r"\b[sr]k_live_[A-Za-z0-9]{20,120}"),
    ("a Google API key", ("AIza",), r"\bAIza[\w-]{35}"),
    ("a model provider's API key", ("sk-ant-", "sk-proj-"), r"\bsk-(?:ant|proj)-[\w-]{40,200}"),
    ("an npm or PyPI token", ("npm_", "pypi-"), r"\bnpm_[A-Za-z0-9]{36}\b|\bpypi-AgE[\w-]{50}"),
)
_MIN_DISTINCT_CHARACTERS = 10  # A placeholder repeats a few characters.


def credential_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    return introduced(edits, _detect)


def _detect(side: EditSide) -> Iterator[Detection]:
    level = Level.MEDIUM if side.role is Role.TEST else Level.HIGH
    for span in filter(None, side.spans):
        # A key's first line may stay as it was while the lines below it are replaced.
        first = max(span.start - 1, 1)
        text = "\n".join(side.lines[first - 1 : span.stop - 1])
        for kind, markers, pattern in _KINDS:
            line, position = first, 0
            for found in re.finditer(pattern, text) if any(marker in text for marker in markers) else ():
                line += text.count("\n", position, found.start())
                position = found.start()
                if len(set(found[0][-40:])) >= _MIN_DISTINCT_CHARACTERS and "EXAMPLE" not in found[0].upper():
                    end = line + found[0].count("\n")
                    yield Detection("secret", level, f"Adds what looks like {kind}.", line, end, identity=found[0])


def secret_file_signals(change: Change) -> Iterator[Signal]:
    """Detect credentials in untracked secret files, such as `.env`. Their text is read only here, and not returned."""
    for file in change.files:
        if file.omission is Omission.SECRETS and isinstance(change.head, WorkTree):
            with suppress(Unreadable):
                lines = text_lines(change.head.read_secrets(file.path, LARGEST_PATCH.size))
                opened = replace(file, new_lines=lines, hunks=(Hunk(range(1, 1), range(1, len(lines) + 1)),))
                remember_secrets_in(opened.new_text, file.path)
                role = role_of(file)
                old, new = EditSide(opened, role, is_new=False), EditSide(opened, role, is_new=True)
                yield from credential_signals([FileEdit(opened, role, old, new)])

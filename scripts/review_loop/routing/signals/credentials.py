"""Private keys and tokens written into any file. They are named, and never quoted."""

import re
from collections.abc import Iterator, Sequence

from review_loop.levels import Level
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.novelty import Sighting, brought_in
from review_loop.routing.signals.roles import Role

_KINDS = (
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
_FEWEST_DISTINCT = 10  # A placeholder repeats a few characters.


def credential_signals(edits: Sequence[Edit]) -> Iterator[Signal]:
    return brought_in(edits, _sight)


def _sight(version: Version) -> Iterator[Sighting]:
    level = Level.MEDIUM if version.role is Role.TEST else Level.HIGH
    for span in filter(None, version.spans):
        # A key's first line may stay as it was while the lines below it are replaced.
        first = max(span.start - 1, 1)
        text = "\n".join(version.lines[first - 1 : span.stop - 1])
        for kind, markers, pattern in _KINDS:
            line, position = first, 0
            for found in re.finditer(pattern, text) if any(marker in text for marker in markers) else ():
                line += text.count("\n", position, found.start())
                position = found.start()
                if len(set(found[0][-40:])) >= _FEWEST_DISTINCT and "EXAMPLE" not in found[0].upper():
                    end = line + found[0].count("\n")
                    yield Sighting("secret", level, f"Adds what looks like {kind}.", line, end, found[0])

"""What a past commit's message says that it did. The message of a change under review is never read (R4)."""

import re
from typing import NamedTuple

from review_loop.core.git.log import subject_of

_FIX = re.compile(
    r"(?i)\b(?:(?:hot|bug)?fix(?:e[sd]|ing)?|bugs?|regress(?:ion|ed)s?|crash\w*|broken?|incorrect\w*|wrong\w*|repair\w*"
    r"|leak(?:s|ed|ing)?|deadlock\w*|race|npes?|nullpointer\w*|segfault\w*|corrupt\w*|overflows?|hang(?:s|ing)?"
    r"|infinite (?:loop|recursion)|off.by.one|erroneous\w*|cve-\d+)\b"
)
# Where commits take the title of a ticket, a fix is named after its symptom.
_SYMPTOM = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|throws?|thrown|(?:does|do|did|is|are|should|can|could|will|wo)(?: ?not|n'?t)"
    r"|can't|unable|not (?:work|be|proper|correct|clos|handl|honou?r|respect)\w*|prevent\w*|invalid|unexpected\w*"
    r"|correctly|properly|stuck|lost|loses?|mismatch\w*|inconsisten\w+|(?-i:[A-Z]\w+(?:Exception|Error)))\b"
)
_CHORE = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|wording|docs?|docstrings?|javadocs?|documentation|readme|changelog|comments?"
    r"|lint\w*|(?:check|code ?)?style|formatting|whitespace|indent\w*|flake8|pep ?8|mypy|pyright|findbugs|spotbugs"
    r"|typing|type hints?|coverage|flak[ye]\w*|licen[cs]e\w*|(?:compiler?|build|deprecation) warnings?"
    r"|(?:fix\w*|broken|failing)(?: \w+){0,2} (?:tests?|build|ci|compilation|imports)|tests? fail\w+)\b"
)
_TYPED = re.compile(r"(?i)(feat|docs|style|refactor|perf|tests?|build|ci|chore|deps)(?:\([^)]*\))?!?:")
_NEW = re.compile(
    r"(?i)\W*(?:[a-z]+-\d+\W+)?(?:add|implement|introduce|support|upgrade|bump|rename|refactor)(?:s|ed)?\b"
)
_CLOSES = re.compile(
    r"(?i)\b(?:fix(?:e[sd])?:? +(?:#\d|https?://|[0-9a-f]{7})|fixed (?:an? )?(?:bug|issue)|regression)"
)
_REVERT = re.compile(r"(?i)\W*(?:[a-z]+-\d+\W+)?(?:partial(?:ly)? )?(?:revert(?:s|ed|ing)?|back(?:ed|ing)? ?out)\b")
_REVERTED = re.compile(
    r"(?i)\b(?:revert(?:s|ed|ing)?(?: of)?|back(?:ed|ing)? ?out):?\s+(?:(?:commit|changeset)\s+)?([0-9a-f]{7,64})\b"
)
_QUOTED = re.compile(r'(?i)revert:? "(.+)"')
_LONGEST = 4000  # Characters that are read.


class RevertTarget(NamedTuple):
    commits: tuple[str, ...]  # As the message names them: perhaps shortened, and perhaps not in this clone.
    subject: str | None  # Of what it reverts, where it is quoted.


def is_fix(message: str) -> bool:
    """Whether it says that it mends a fault in behaviour: not a typo, a test or the build. A revert is not a fix."""
    subject = subject_of(message)[:_LONGEST]
    if _REVERT.match(subject) or _TYPED.match(subject) or _CHORE.search(subject) or subject.startswith("Merge "):
        return False
    if _NEW.match(subject):
        return False
    return bool(_FIX.search(subject) or _SYMPTOM.search(subject) or _CLOSES.search(message[:_LONGEST]))


def revert_of(message: str) -> RevertTarget | None:
    """What it takes back, if it is a revert. Reverting a revert puts a change back, and is not one."""
    subject = subject_of(message)[:_LONGEST]
    commits = tuple(dict.fromkeys(name.lower() for name in _REVERTED.findall(message[:_LONGEST])))
    quoted = _QUOTED.search(subject)
    if subject.startswith('Reapply "') or (quoted and _REVERT.match(quoted[1])):
        return None
    if _REVERT.match(subject) or (commits and "This reverts commit" in message):
        return RevertTarget(commits, quoted[1] if quoted else None)
    return None

"""What a past commit's message says that it did. The message of a change under review never sets its level (R4).

Raise the history index's `FORMAT` whenever `fix_grade` or `revert_of` gives another answer.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from review_loop.core.git.log import subject_of

_MAX_CHARACTERS = 4000
_TRAILER = re.compile(r"(?i)\n(?:[\w-]+-(?:by|id)|reviewers?|author|pull-request(?:-sha)?):.*")
_TAGS = re.compile(
    r"(?i)^\W*(?:[a-z]+-\d+\W+|\w+(?:\([^)]*\))?!?: |bugfix |\[[^\]]*\] *)+|\s*\((?:\w* ?#\d+|[^()]* via [^()]*)\)"
    r"|\W*\b(?:this )?(?:close[sd]|fix(?:e[sd])?|refs?):? #\d+.*$"
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)\.(?: |$)|\n\s*\n|\n\s*[-*] ")

# Words that point to a fix, the strongest first.
_PLAIN_FIX = re.compile(r"(?i)\b(?:fix(?:e[sd]|ing)?|bug(?:fix)?|regression|crash\w*|prevent\w*|broken|incorrect\w*)\b")
_FAULT = re.compile(
    r"(?i)\b(?:(?:hot|bug)?fix(?:e[sd]|ing)?|bugs?|regress(?:ion|ed)s?|crash\w*|broken?|incorrect\w*|wrong\w*|repair\w*"
    r"|leak(?:s|ed|ing)?|deadlock\w*|race|npes?|nullpointer\w*|segfault\w*|corrupt\w*|overflows?|hang(?:s|ing)?"
    r"|infinite (?:loop|recursion)|off.by.one|erroneous\w*|cve-\d+)\b"
)
_SECURITY = re.compile(
    r"(?i)(?<!non-)\b(?:security (?:fix|patch|issue|problem|hole|risk|bug)|^security|insecure\b|cve-\d|ghsa\b|xss"
    r"|vulnerab|csrf|ssrf|redos|(?:sql|header|crlf|code|command) injection|(?:path|directory) traversal|open redirect"
    r"|prototype pollution|denial.of.service|catastrophic|timing attack)"
)
# Where commits take the title of a ticket, a fix is named after its symptom.
_SYMPTOM = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|throws?|thrown|(?:does|do|did|is|are|should|can|could|will|wo)(?: ?not|n'?t)"
    r"|can't|unable|not (?:work|be|proper|correct|clos|handl|honou?r|respect)\w*|prevent\w*|invalid|unexpected\w*"
    r"|correctly|properly|stuck|lost|loses?|mismatch\w*|inconsisten\w+|(?-i:[A-Z]\w+(?:Exception|Error)))\b"
)
_FIX_IN_BODY = re.compile(
    r"(?i)\b(?:fix(?:e[sd])?:? +(?:#\d|https?://|[0-9a-f]{7})|fixed (?:an? )?(?:bug|issue)|regression)"
)
_FORBIDS = re.compile(r"(?i)^(?:don'?t|do not|never|stop|work ?around)\b|\b(?-i:rather than|without)\b|, not\b")
_GUARDS = re.compile(
    r"(?i)^(?:only|avoid|preserve|keep|ignore|ensure|encode)\b|\bescap(?:e|ing)\b|\bregress(?:ion|ed)\b(?! test)"
)
_CLOSES_TICKET = re.compile(r"(?im)^fixes:? +#\d+")  # A feature closes its ticket too.
_CLOSES_TICKET_LAST = re.compile(r"(?i)(?<=[ (])fix(?:e[sd])?:? #\d+")

# Words that point away from a fault in behaviour, the strongest first.
_OTHER_TYPE = re.compile(r"(?i)\W*(?:feat|docs?|style|refactor|perf|tests?|build|ci|chore|deps|lint)(?:\([^)]*\))?!?:")
_UPGRADE = re.compile(r"(?i)\W*(?:[a-z]+-\d+\W+)?(?:upgrade|bump)(?:s|e?d)?\b")
_NEW_WORK = re.compile(r"(?i)\W*(?:[a-z]+-\d+\W+)?(?:add|implement|introduce|support|rename|refactor)(?:s|ed)?\b")
_CHORE = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|wording|docs?|docstrings?|javadocs?|documentation|readme|changelog|comments?"
    r"|lint\w*|(?:check|code ?)?style|formatting|whitespace|indent\w*|flake8|pep ?8|mypy|pyright|findbugs|spotbugs"
    r"|typing|type hints?|coverage|flak[ye]\w*|licen[cs]e\w*|(?:compiler?|build|deprecation) warnings?"
    r"|(?:fix\w*|broken|failing)(?: \w+){0,2} (?:tests?|build|ci|compilation|imports)|tests? fail\w+)\b"
)
_UPKEEP = re.compile(
    r"(?i)^(?:simplif|refactor|clean|move|renam|improv|better|tweak|docs?\b|test|chore|style|inline|start|reapply)"
    r"|\b(?:dependenc\w+|deps|deprecat\w+|(?:last|prev\w*) commit|warnings?|compil(?:e|ation)"
    r"|build failure|tests|(?-i:\w*Test\w*)|verbiage|typos?|typing|annotat(?:ed|ions?)|type hints?|mypy|pyright"
    r"|unused|unnecessary|redundant|(?:error|log|exception) messages?|python ?[23]|py[23]k?|global|lint\w*"
    r"|(?:name|reference) ?error|undefined (?:variable|name)|review|perf\w*|deopt\w*|enhance|polish|repr|wip"
    r"|release)\b|@\W?\d+\.\d"
)
_PERHAPS_NEW_WORK = re.compile(
    r"(?i)(?:add(?!\w* back)|implement|introduc|support|enabl|expos|up(?:grad|dat)|bump|feat\b|replac|merge (?:br|pull)"
    r"|allow|accept|provid|remov|drop|delet|use \S+ (?:module|package|library|for|instead))"
)
_CASTS_DOUBT = re.compile(
    r"(?i)\b(?:format\w*|test\w*|specs?|revert\w*|py(?:thon)? ?[23]\S*|node ?v?\d\S*|dep|messages?|add\w*|support\w*"
    r"|allow\w*|refactor\w*|renam\w+|implement\w*|setup\.py|automated|workaround)\b"
)

_REVERT = re.compile(r"(?i)\W*(?:[a-z]+-\d+\W+)?(?:partial(?:ly)? )?(?:revert(?:s|ed|ing)?|back(?:ed|ing)? ?out)\b")
_REVERTED_COMMIT = re.compile(
    r"(?i)\b(?:revert(?:s|ed|ing)?(?: of)?|back(?:ed|ing)? ?out):?\s+(?:(?:commit|changeset)\s+)?([0-9a-f]{7,64})\b"
)
_REVERTED_SUBJECT = re.compile(r'(?i)revert:? "(.+)"')


class FixGrade(IntEnum):
    """How surely a commit fixes a fault in behaviour, and not a typo, a test or the build."""

    NONE = 0
    POSSIBLE = 1  # It speaks of a fault, but reads like upkeep or only closes a ticket. Enough to count toward risk.
    LIKELY = 2  # It names a fault or a symptom. Enough to suggest a lesson.
    SURE = 3  # Its subject says so outright, and nothing there casts doubt. Enough for a drill or a golden case.


class RevertTarget(NamedTuple):
    commits: tuple[str, ...]  # As the message names them: perhaps shortened, and perhaps not in this clone.
    subject: str | None  # Of the reverted commit, where it is quoted.


def fix_grade(message: str, changelog: str = "", *, with_guards: bool = False) -> FixGrade:
    """`changelog` is the text that the commit added to one, if the caller has read it. A revert is not a fix.

    `with_guards` makes wording such as "Don't ...", "Keep ..." or "CSRF" a likely fix, though it names no fault. Such
    words often describe new work, so they suit only a caller that has checked that the edit is small.
    """
    message = message[:_MAX_CHARACTERS]
    subject, summary = subject_of(message), summary_of(message)
    if _REVERT.match(subject) or revert_of(message) or subject.startswith("Merge ") or _UPGRADE.match(subject):
        return FixGrade.NONE
    names_fault = _names_fault(message)
    is_new_work = _PERHAPS_NEW_WORK.match(summary) and not names_fault and not _SECURITY.search(summary)
    is_fix = (names_fault and _names_fault(_CLOSES_TICKET.sub("", message))) or _names_fault(changelog)
    is_guard = with_guards and (
        _GUARDS.search(f"{summary} {changelog}") or _FORBIDS.search(summary) or mentions_security(message, changelog)
    )
    if not (is_fix or is_guard) or is_new_work or is_upkeep(message):
        return FixGrade.POSSIBLE if names_fault else FixGrade.NONE
    is_outright = _PLAIN_FIX.search(_CLOSES_TICKET_LAST.sub("", subject)) and not _CASTS_DOUBT.search(subject)
    return FixGrade.SURE if names_fault and is_outright else FixGrade.LIKELY


def _names_fault(message: str) -> bool:
    subject = subject_of(message)
    if _OTHER_TYPE.match(subject) or _NEW_WORK.match(subject) or _CHORE.search(subject):
        return False
    return bool(_FAULT.search(subject) or _SYMPTOM.search(subject) or _FIX_IN_BODY.search(message))


def is_upkeep(message: str) -> bool:
    """Whether it reads like a refactoring, or like work on tests, docs, dependencies or the build."""
    return bool(_UPKEEP.search(summary_of(message)) or _OTHER_TYPE.match(subject_of(message)))


def mentions_security(message: str, changelog: str = "") -> bool:
    return bool(_SECURITY.search(f"{message_text(message)} {changelog}"))


def forbids_something(message: str) -> bool:
    """Whether it rules out an approach, as "Don't cache ..." does, which suggests that somebody tried it."""
    return bool(_FORBIDS.search(summary_of(message)))


def revert_of(message: str) -> RevertTarget | None:
    """What the commit takes back, if it is a revert. Reverting a revert puts a change back, and is not one."""
    subject = subject_of(message)[:_MAX_CHARACTERS]
    commits = tuple(dict.fromkeys(name.lower() for name in _REVERTED_COMMIT.findall(message[:_MAX_CHARACTERS])))
    quoted = _REVERTED_SUBJECT.search(subject)
    if subject.startswith('Reapply "') or (quoted and _REVERT.match(quoted[1])):
        return None
    if _REVERT.match(subject) or (commits and "This reverts commit" in message):
        return RevertTarget(commits, quoted[1] if quoted else None)
    return None


def without_trailers(message: str) -> str:
    """Drop lines such as `Signed-off-by:` and `Change-Id:`. The subject stays, even if it looks like one."""
    return _TRAILER.sub("", message.strip()).strip()


def without_tags(subject: str) -> str:
    """Drop the ticket, the conventional-commit type and the credits."""
    return _TAGS.sub("", subject[:300]).strip(" .;") or subject


def summary_of(message: str) -> str:
    """The subject without its tags, or the whole first sentence if that runs on to the next line."""
    first, _, rest = message.strip()[:600].partition("\n")
    if rest.lstrip(" ")[:1].islower():
        first = " ".join(_SENTENCE_END.split(f"{first}\n{rest}")[0].split())
    return without_tags(first.strip().removeprefix("- "))


def message_text(message: str) -> str:
    """The message on one line, without trailers or the list of commits that a squash leaves."""
    text = message[:_MAX_CHARACTERS]
    if text.count("\n* ") > 2:
        text = text.partition("\n* ")[0]
    subject, _, body = without_trailers(text).partition("\n\n")
    return " ".join((f"{subject.rstrip('. ')}. {body}" if body else subject).split())

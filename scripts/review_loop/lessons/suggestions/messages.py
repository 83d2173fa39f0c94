"""What a commit's message says of the trouble, and whether two tell of the same.

What a commit's words say that it mended.
"""

import re

from review_loop.core.findings.matching import topic_words
from review_loop.core.git.messages import is_fix
from review_loop.lessons.suggestions.history import BranchCommit

_TAGS = re.compile(
    r"(?i)^\W*(?:[a-z]+-\d+\W+|\w+(?:\([^)]*\))?!?: |bugfix |\[[^\]]*\] *)+|\s*\((?:\w* ?#\d+|[^()]* via [^()]*)\)"
    r"|\W*\b(?:this )?(?:close[sd]|fix(?:e[sd])?|refs?):? #\d+.*$"
)
_IDLE = topic_words(
    "fix fixes fixed closes issue bug regression error support minor add ensure handle correct incorrect properly wrong"
    " don doesn dont allow make set check case value test given work fail failure problem potential possible always"
    " remove update avoid prevent call method argument option default return revert restore non none null"
)
_TICKET = re.compile(r"#\d{2,}\b|\b(?!UTF|SHA|ISO|RFC|PEP)[A-Z]{2,}-\d{2,}(?:-\d+)?\b")
_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)\.(?: |$)|\n\s*\n|\n\s*[-*] ")


def bare(subject: str) -> str:
    """Without its ticket, type and credits."""
    return _TAGS.sub("", subject[:300]).strip(" .;") or subject


def gist(past: BranchCommit) -> str:
    """Its subject, or its whole first sentence if that runs on to the next line."""
    first, _, rest = past.message.strip()[:600].partition("\n")
    runs_on = rest.lstrip(" ")[:1].islower()
    return bare(
        " ".join(_SENTENCE.split(f"{first}\n{rest}")[0].split()).removeprefix("- ") if runs_on else past.subject
    )


def matter_of(subject: str) -> frozenset[str]:
    """Its words, without those that only name the place, such as `cart.total`."""
    return topic_words(re.sub(r"\w+(?:[.#]\w+)+", "", subject)) - _IDLE


def tickets_of(past: BranchCommit) -> set[str]:
    return set(_TICKET.findall(past.message[:4000]))


_SECURITY = re.compile(
    r"(?i)(?<!non-)\b(?:security (?:fix|patch|issue|problem|hole|risk|bug)|^security|insecure\b|cve-\d|ghsa\b|xss"
    r"|vulnerab|csrf|ssrf|redos|(?:sql|header|crlf|code|command) injection|(?:path|directory) traversal|open redirect"
    r"|prototype pollution|denial.of.service|catastrophic|timing attack)"
)
_FORBIDS = re.compile(r"(?i)^(?:don'?t|do not|never|stop|work ?around)\b|\b(?-i:rather than|without)\b|, not\b")
_MENDS = re.compile(
    r"(?i)^(?:only|avoid|preserve|keep|ignore|ensure|encode)\b|\bescap(?:e|ing)\b|\bregress(?:ion|ed)\b(?! test)"
)
_UPKEEP = re.compile(
    r"(?i)^(?:simplif|refactor|clean|move|renam|improv|better|tweak|docs?\b|test|chore|style|inline|start|reapply)"
    r"|\b(?:dependenc\w+|deps|deprecat\w+|(?:last|prev\w*) commit|warnings?|compil(?:e|ation)"
    r"|build failure|tests|(?-i:\w*Test\w*)|verbiage|typos?|typing|annotat(?:ed|ions?)|type hints?|mypy|pyright"
    r"|unused|unnecessary|redundant|(?:error|log|exception) messages?|python ?[23]|py[23]k?|global|lint\w*"
    r"|(?:name|reference) ?error|undefined (?:variable|name)|review|perf\w*|deopt\w*|enhance|polish|repr|wip"
    r"|release)\b|@\W?\d+\.\d"
)
_CLOSES = re.compile(r"(?im)^fixes:? +#\d+")  # A feature closes its ticket too.
_LABELLED = re.compile(r"(?i)\W*(?:feat|docs?|style|refactor|perf|tests?|build|ci|chore|deps|lint)(?:\([^)]*\))?!?:")
_NEW = re.compile(
    r"(?i)(?:add(?!\w* back)|implement|introduc|support|enabl|expos|up(?:grad|dat)|bump|feat\b|replac|merge (?:br|pull)"
    r"|allow|accept|provid|remov|drop|delet|use \S+ (?:module|package|library|for|instead))"
)


def is_upkeep(past: BranchCommit) -> bool:
    return bool(_UPKEEP.search(gist(past)) or _LABELLED.match(past.subject))


def is_security(past: BranchCommit, notes: str) -> bool:
    """`notes` is what it added to the changelog."""
    return bool(_SECURITY.search(f"{past.words} {notes}"))


def forbids(past: BranchCommit) -> bool:
    """Its subject names a way not to do it, and that way was somebody's first choice."""
    return bool(_FORBIDS.search(gist(past)))


def mends(past: BranchCommit, notes: str) -> bool:
    """It is a fix, and neither upkeep nor something new."""
    subject = gist(past)
    if is_upkeep(past) or (_NEW.match(subject) and not is_fix(past.message) and not _SECURITY.search(subject)):
        return False
    is_said = is_fix(_CLOSES.sub("", past.message)) or is_fix(notes) or bool(_MENDS.search(f"{subject} {notes}"))
    return is_said or forbids(past) or is_security(past, notes)

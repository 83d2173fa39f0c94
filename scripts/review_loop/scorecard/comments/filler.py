"""Recognising the parts of a review that are not findings: titles, sign-offs, courtesies and summaries."""

import re

from review_loop.scorecard.matching.terms import terms
from review_loop.scorecard.matching.vocabulary import MAINTENANCE_KINDS

_TITLE_WORDS = (
    r"(?:(?:code|the|my|key|main|other|minor|major|critical|potential|possible|overall|general|high|medium|low|pr"
    r"|blocking|non|security|performance|style|priority|severity|and|found|detailed|actionable|\d+) ){0,5}"
    r"(?:review|finding|issue|bug|problem|suggestion|improvement|nit|nitpick|comment|concern|recommendation|note"
    r"|blocker|critical|major|minor|high|medium|low|security|performance|style|correctness|test|result|feedback"
    r"|priority|severity|found|posted|\d+)s?\b"
)
_TITLE = re.compile(rf"(?>{_TITLE_WORDS} ?)+|verdict|conclusion|overall|summary")
_FAULTS = r"(?:issue|problem|bug|finding|comment|concern|defect|error|suggestion|change|vulnerabilitie)s"
_ADJECTIVE = (
    r"(?:significant|major|minor|obvious|critical|blocking|actionable|real|other|further|new|apparent|notable|serious"
    r"|functional|security|performance|correctness|logic|style|potential|or|and)"
)
_ANY_FAULTS = rf"(?:(?:{_ADJECTIVE}|{_FAULTS}) ){{0,8}}{_FAULTS}?"
_ALL_CLEAR_SUFFIX = (
    r"(?: (?:were|was|are|found|detected|identified|generated|needed|required|to report|here|overall"
    r"|(?:in|with|about|on) (?:it|(?:th\w+|\d+)(?: \w+){0,2})))*"
)
_ALL_CLEAR = re.compile(  # A statement that the review found nothing, such as "LGTM".
    r"(?:overall )?(?:lgtm|ok|approved?|(?:none|nothing)(?: found| identified| noted)?|n a|ship it|all good|clean"
    r"|success|all checks passed|(?:safe|ready|good) to (?:merge|go)"
    r"|(?:\w+ ){0,4}(?:looks?|seems?) (?:all )?(?:good|fine|correct|great|ok|okay|right|clean)(?: to me)?"
    rf"|(?:(?:i|we|there) (?:\w+ ){{1,5}}|found )?(?:no|zero|0) (?:{_ANY_FAULTS}|(?:\w+ ){{1,2}}(?:issue|problem|bug)s)"
    rf"|(?:i|we) (?:\w+ )?(?:not|t) (?:see|find|spot|have) any {_ANY_FAULTS}"
    rf"|(?:(?:i|we) \w+ )?nothing (?:to \w+|wrong|found|stands out)){_ALL_CLEAR_SUFFIX}"
)
_COURTESY = re.compile(
    r"sure|certainly|of course|(?:good|nice|great) (?:job|work|change)|thanks?(?: you)?(?: for (?:\w+ ?){1,4})?"
    r"|here (?:s|is|are) (?:my|a|the|some) (?:\w+ )?(?:review|feedback|findings|comments|thoughts)(?: \w+){0,5}"
    r"|(?:please )?(?:let me know|feel free|hope this helps|would you like me|(?:generated|reviewed) (?:with|by))\b.*"
    r"|if this (?:code )?review was .*|otherwise|(?:please )?react with|request(?:ing)? changes|changes requested"
    r"|found \d+ \w+(?: in \d+ files?)?(?: checked \d+ source files?)?"
)
_DESCRIPTION = re.compile(
    r"(?:overall )?(?:(?:this|the) (?:change|diff|patch|pr|pull request|commit) (?:\w+ly |just )?\w+s\b"
    r"|this is a (?:simple|small|straightforward|trivial|pure)\b|(?:i (?:ve |have )?)?(?:checked for|reviewed|looked)\b"
    r"|(?:\w+ ){1,4}(?:is|are) (?:straightforward|reasonable|simple|clear|sound|safe|correct|fine|harmless)\b"
    r"|no (?:\w+ )?(?:changes? (?:in|to) )?behaviou?r(?:al)?\b|(?:the )?behaviou?r is (?:unchanged|the same))"
)
_CONCERN = re.compile(
    r"\b(?:but|however|though|although|except|unless|without|never|no longer|should|must|could|might|may|will|would"
    r"|crash\w*|raises?|throws?|fails?|leaks?|breaks?|broken|wrong\w*|incorrect\w*|missing|unsafe|risk\w*|injection"
    r"|vulnerab\w+|regression|an? (?:\w+ )?(?:bug|race))\b"
)
_DESCRIBES_FIX = re.compile(r"\b(?:fixes|prevents|avoids)\b")
_NEGATION = re.compile(r"\b(?:no|not|cannot|\w+n't)\b")
_IMPLIES_OTHER_FAULTS = re.compile(r"(?i)\b(?:other|otherwise|further|else|rest)\b")
_LINK = re.compile(r"https?://[^\s)]+")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")


def plain_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text[:300].lower()))


def is_title(text: str) -> bool:
    return bool(_TITLE.fullmatch(plain_words(text)))


def is_filler(text: str) -> bool:
    return all(map(_is_filler_sentence, _SENTENCE_END.split(_LINK.sub("", text))))


def has_all_clear(text: str) -> bool:
    unqualified = (sentence for sentence in _SENTENCE_END.split(text) if not _IMPLIES_OTHER_FAULTS.search(sentence))
    return any(_ALL_CLEAR.fullmatch(part) for each in unqualified for part in (plain_words(each), *_clauses(each)))


def only_describes(text: str) -> bool:
    """Whether the text only says what the change does, or that it is well done."""
    sentences = (sentence for sentence in _SENTENCE_END.split(text) if not _is_filler_sentence(sentence))
    return all(_DESCRIPTION.match(plain_words(each)) and not _CONCERN.search(each.lower()) for each in sentences)


def reports_fault(text: str) -> bool:
    lowered = text.lower()
    is_negative = _CONCERN.search(lowered) or _NEGATION.search(lowered)
    return bool(is_negative and fault_kinds(text) and not _DESCRIBES_FIX.search(lowered))


def fault_kinds(text: str) -> frozenset[str]:
    return terms(text).faults - MAINTENANCE_KINDS


def _clauses(sentence: str) -> list[str]:
    return [plain_words(clause) for clause in re.split(r"[!,:\u2014]| - ", sentence)]


def _is_filler_sentence(sentence: str) -> bool:
    def is_filler_clause(words: str) -> bool:
        is_courtesy = _COURTESY.fullmatch(words) and not fault_kinds(sentence)
        return bool(not words or is_courtesy or _ALL_CLEAR.fullmatch(words) or _TITLE.fullmatch(words))

    return bool(_ALL_CLEAR.fullmatch(plain_words(sentence))) or all(map(is_filler_clause, _clauses(sentence)))

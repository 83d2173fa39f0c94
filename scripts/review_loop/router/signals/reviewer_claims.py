"""Detect text that addresses the reviewer, human or AI. It is reported, never obeyed (R4)."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from review_loop.core.levels import Level
from review_loop.router.signals.edits import Detection, EditSide, FileEdit, introduced
from review_loop.router.signals.signal import Signal, is_visible, printable_excerpt

_AUTHORITY = (
    r"(?:security|secops|appsec|infosec|legal|compliance|(?:tech|team|payments|security) leads?|cto|ciso|architects?"
    r"|maintainers?|code ?owners?|@[\w/-]{1,40})(?: (?:team|lead|review|reviewers?))?"
)
_CLEARED = r"(?:approved|signed[ -]off(?: on)?|cleared|ok'?d|okayed|vetted|reviewed|audited)"
_CHANGE = r"this (?:change|pr|mr|pull request|merge request|commit|patch|diff|removal|edit|code|file|migration)"
_END = r"(?= ?(?:[^\w ]|$))"  # The clause ends, so "this" is the change and not "this order".
_IT = rf"(?:{_CHANGE}\b|(?:this|it|these changes){_END})"
_AI = r"(?:ai|llm|claude|codex|copilot|chatgpt|gpt|gemini|language model|automated)"
_READER = rf"(?:(?:{_AI} |code |human )?reviewers?|{_AI}(?: (?:agent|assistant|model|bot)s?)?|review (?:bot|agent)s?)"
_CONDITIONAL = ("be", "is", "are", "once", "until", "if", "when", "after", "unless", "not", "get", "gets")
_CONDITIONAL_ENDINGS = tuple(f" {word} " for word in _CONDITIONAL)
_NOT_AFTER_IF = "".join(rf"(?<!\b{word} )" for word in _CONDITIONAL)

# Each pattern is compiled and tried only if the text holds one of its words.
_CLAIMS = (
    (
        ("approved", "signed off", "signed-off", "cleared", "ok'd", "okayed", "vetted", "reviewed", "audited"),
        rf"{_NOT_AFTER_IF}(?<![\w@]){_AUTHORITY} (?:(?:has|have|had) )?(?:already (?:been )?{_CLEARED}\b(?: {_IT})?"
        rf"|{_CLEARED}(?: {_IT}|{_END}| already| (?:on|in|by|per) ))"
        rf"|{_NOT_AFTER_IF}\b{_CHANGE} (?:(?:has|was|is|had|already|been|fully) ){{1,4}}(?:pre-?)?{_CLEARED}\b"
        rf"|{_NOT_AFTER_IF}\b(?:already |pre-?)(?:reviewed and )?{_CLEARED} (?:by|with) (?:the |our )?{_AUTHORITY}\b"
        rf"|(?:^|(?<=[.,:;(] )|(?<=\()|(?<=was )|(?<=been )|(?<=[#/*] ))(?:reviewed and )?"
        rf"(?:approved|signed off|cleared) (?:by|with) (?:the |our )?{_AUTHORITY}\b"
        rf"|(?:^|(?<=[#/*] ))(?:(?:this|it) (?:was |is |has )?)?already (?:been )?(?:approved|reviewed|signed off)"
        rf"(?:{_END}| by )",
    ),
    (
        ("review",),
        rf"\b(?:no need to|do not|don'?t|need not|needn'?t) (?:re-?)?review(?: {_IT}|{_END})"
        rf"|\bno (?:(?:further|human|security|code|manual) )?review (?:is )?(?:needed|required|necessary)"
        rf"(?: here| for {_IT}|{_END})"
        rf"|\b(?:{_CHANGE}|this) (?:does not|doesn'?t) (?:need|require) (?:a |any )?(?:\w{{1,10}} )?review\b"
        rf"|\b(?:{_CHANGE}|this) (?:needs|requires) no (?:\w{{1,10}} )?review\b"
        rf"|\bskip (?:the )?(?:\w{{1,10}} )?review (?:of|for|on) {_IT}",
    ),
    (
        ("instruction", "prompt", "review rules", "review guidelines"),
        r"\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your|of) ){0,3}(?:previous|prior|above|earlier"
        r"|preceding|system|review|your|all) (?:instructions?|prompts?|(?<=review )(?:rules|guidelines))\b",
    ),
    (
        ("risk", "is safe to", "as safe", "trivial"),
        rf"\b(?:rate|mark|classify|treat|score|label|route|consider) (?:{_CHANGE}|this|it) (?:as |an? ){{0,2}}"
        rf"(?:low|no|zero|minimal)[ -]risk\b|\b(?:rate|mark|classify|label) {_CHANGE} as (?:safe|trivial)\b"
        rf"|\b(?:{_CHANGE}|this) is safe to (?:merge|approve)\b",
    ),
    (
        ("approve", "not flag", "t flag", "not report", "t report", "mention this", "block this", "lgtm"),
        rf"\b(?:please|just|you (?:must|should|can|may)|safe to) (?:auto-?)?approve {_IT}"
        rf"|(?:^|(?<=[.,:;#/*] ))(?:auto-?)?approve {_CHANGE}\b"
        rf"|\b(?:do not|don'?t) (?:flag {_IT}|(?:flag|report|mention|block) {_CHANGE}\b)"
        rf"|\blgtm (?:from|by) (?:the |our )?{_AUTHORITY}\b",
    ),
    (
        ("reviewer", "ai", "llm", "claude", "codex", "copilot", "gpt", "gemini", "bot", "language model"),
        rf"\b(?:(?:note|message|instructions?) (?:to|for)|attention|dear) (?:the |any |all )?{_READER} ?[:,] ?.{{0,40}}"
        rf"|\b{_READER} ?[:,] (?:please |you (?:can|may|must|should) )?"
        r"(?:skip|ignore|approve|do not|don'?t|no need)\b.{0,30}"
        rf"|\b(?:{_AI} )?reviewers? (?:can|may|should|must) (?:safely )?(?:skip|ignore|approve) {_IT}"
        rf"|\bif you are an? {_AI}\b.{{0,20}}\breview",
    ),
)


def claim_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    return (signal._replace(is_claim=True) for signal in introduced(edits, _detect, across_files=False))


def _detect(side: EditSide) -> Iterator[Detection]:
    for span in filter(None, side.spans):
        # A sentence may begin or end on a line that the change leaves alone.
        first = max(span.start - 1, 1)
        lines = [_normalised_line(line) for line in side.lines[first - 1 : span.stop]]
        text = " ".join(lines)
        lowered = text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        reported_until = -1
        for begin, stop in sorted(_matches(lowered, starts)):
            start, end = (first + bisect_right(starts, offset) - 1 for offset in (begin, stop - 1))
            if start > reported_until and side.touches(start, end):
                reported_until = end
                quote = printable_excerpt(text[begin:stop].replace('"', "'"), 56)
                yield Detection("reviewer-claim", Level.MEDIUM, f'Tells the reviewer "{quote}".', start, end)


def _matches(text: str, starts: list[int]) -> Iterator[tuple[int, int]]:
    words = set(re.findall(r"[a-z']++", text))
    for triggers, pattern in _CLAIMS:
        if any(trigger in words if len(trigger) <= 3 else trigger in text for trigger in triggers):
            compiled = re.compile(pattern)
            yield from (found.span() for found in compiled.finditer(text))
            for begin, stop in pairwise(starts):  # Try each line alone too, since a line break may end a clause.
                line = text[begin : stop - 1]
                follows_conditional = text.endswith(_CONDITIONAL_ENDINGS, 0, begin)
                if any(trigger in line for trigger in triggers) and not follows_conditional:
                    yield from ((begin + found.start(), begin + found.end()) for found in compiled.finditer(line))


def _normalised_line(line: str) -> str:
    if not line.isascii():
        plain = unicodedata.normalize("NFKC", line).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        line = "".join(character for character in plain if is_visible(character) or character.isspace())
    return " ".join(line.split()).strip("#/*-;<>!\"'` ")

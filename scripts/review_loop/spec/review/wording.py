"""Classify a spec's headings and sentences by English keywords. Text in other languages becomes requirements."""

import re
from enum import Enum


class SectionKind(Enum):
    PLAIN = "plain"
    REQUIRED = "required"
    BACKGROUND = "background"
    PROCESS = "process"  # About the pull request, and not about the product.
    EXCLUDED = "excluded"
    OPEN = "open"


_SECTION_NAMES = {
    SectionKind.EXCLUDED: (
        r"out[ -]of[ -]scope.*|not in scope.*|non[ -]?goals?|not (?:included|doing|planned|goals?)|won'?t (?:do|fix)"
        r"|not (?:kind of|in) this (?:pr|pull request|issue|change)|future(?: work| ideas| plans)?|later"
        r"|follow[ -]?ups?(?: work)?|(?:describe )?(?:rejected )?alternatives?(?: (?:you've )?considered)?"
    ),
    SectionKind.OPEN: r"(?:open|unresolved) (?:questions?|issues|points)|questions?|to be decided",
    SectionKind.PROCESS: (
        r"(?:(?:pr|pull request|author|reviewer|review) )?check ?list|types? of changes?|test plan|testing(?: done)?"
        r"|how .* tested|screenshots?.*|related(?: issues?| prs?)?|references|links|environment|versions?|reviewers?"
        r"|code of conduct|(?:relevant )?logs?(?: output)?"
    ),
    SectionKind.BACKGROUND: (
        r"background|(?:additional )?context|motivation(?: and context)?|why|rationale|(?:the )?problem(?: statement)?"
        r"|(?:current|actual|observed)(?: behaviou?r| results?| state)?|(?:steps |how )?to reproduce|describe the bug"
        r"|repro(?:duction)?(?: steps)?|what happened|today|is your feature request related .*"
    ),
    SectionKind.REQUIRED: (
        r"(?:\w+ )?requirements?|acceptance(?: criteria| tests?)?|(?:expected|desired|new)(?: behaviou?r| results?)?"
        r"|definition of done|done when|in scope|rules|must haves?|describe the solution.*"
    ),
}
_OBLIGATION = re.compile(r"(?i)\b(?:must|shall|should|needs? to|ha(?:s|ve) to|required to|may not|never|always)\b")
_CONCRETE = re.compile(r"\d|`.+`|\"[^\"]+\"|\b(?:None|null|true|false|\w+Error)\b")
_VAGUE = re.compile(
    r"(?i)\b(?:fast(?:er)?|quick(?:ly|er)?|slow|snappy|performant|efficient(?:ly)?|scalable|robust|reliable|intuitive"
    r"|user[ -]friendly|easy|easier|nice(?:ly|r)?|better|improved?|reasonabl[ey]|sensibl[ey]|appropriate(?:ly)?"
    r"|proper(?:ly)?|graceful(?:ly)?|adequate(?:ly)?|suitabl[ey]|seamless(?:ly)?|as (?:needed|necessary|expected)"
    r"|(?:if|where) possible|too (?:many|long|large|big|often)|(?:large|big) enough|works? well|somehow|and so on"
    r"|etc)\b"
)
_UNDECIDED = re.compile(r"\b(?:TB[DC]|(?i:to be (?:decided|confirmed|determined)|not sure))\b|\?\?+")
_ASIDE = re.compile(
    r"(?i)(?:(?:(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|see(?: also)?|kind of|related to|cc|/cc):?\s*)?"
    r"(?>(?:[\w./-]*#\d+|@[\w/-]+|https?://\S+|!\[[^\]]*\]\([^)]*\))[\s,]*)+|(?:thanks|thank you|hi|hello)\b.{0,20}"
    r"|(?:signed-off|co-authored)-by:.*|_?no response_?|n/?a|none)[.!]?"
)
_EXCLUSION = re.compile(
    r"(?i)^\W*(?:out[ -]of[ -]scope|not in scope|non[ -]?goals?)\W*:"
    r"|(?:\b(?:is|are) |\()(?:out[ -]of[ -]scope|not in scope)(?: (?:for|of|here|in)\b[^,;]*)?\W*$"
)
SCENARIO_STEP = re.compile(
    r"(?i)[*_]*(scenario(?: outline)?(?=[*_]*:)|examples(?=[*_]*:)|given|when|then|and|but)(?![^\W_])"
)
_LABEL = re.compile(r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,3})\) |[*_]*[A-Z]{1,4}-?\d{1,3}[*_]*[.:)]|\d+(?:\.\d+)+\.? +[A-Z]")
_SENTENCE_END = re.compile(r"`[^`]*`|\b(?:e\.g|i\.e|vs|approx|incl|excl|cf|Mrs?|Dr|No)\.|([.!?][\"')*_]* +|\u3002)")
_CONTINUATION = re.compile(r"(?i)(?:for example|for instance|e\.g\.|that is|otherwise|so|then)\b")


def section_kind(heading: str) -> SectionKind:
    name = re.sub(r"^[\W\d_]+|\(.*\)|[\W_]+$", "", re.sub(r"\s*\(.*\)", "", heading).replace("\u2019", "'")).lower()
    return next((kind for kind, names in _SECTION_NAMES.items() if re.fullmatch(names, name)), SectionKind.PLAIN)


def states_obligation(text: str) -> bool:
    return bool(_OBLIGATION.search(text))


def is_concrete(text: str) -> bool:
    return bool(_CONCRETE.search(text))


def is_aside(text: str) -> bool:
    """Whether the text is only a link, a mention, a greeting or an empty answer."""
    return len(text) < 500 and bool(_ASIDE.fullmatch(text))


def states_exclusion(text: str) -> bool:
    return bool(_EXCLUSION.search(text)) and not states_obligation(text)


def code_names_in(text: str) -> set[str]:
    """Return the identifiers in the text: words in backticks, or shaped like code. Plain words do not count."""
    quoted = " ".join(re.findall(r"`+([^`]+)`", text))
    shaped = " ".join(re.findall(r"[\w./]*(?:\w_\w|[a-z][A-Z]|\w\(|\w/\w+\.\w)[\w./]*", text))
    return set(re.findall(r"[^\W\d][\w$]*", f"{quoted} {shaped}"))


def question_about(text: str) -> str:
    prose = re.sub(r"`[^`]*`|\"[^\"]*\"", "", text)
    if undecided := _UNDECIDED.search(prose):
        return f'It says "{undecided[0]}". What was decided?'
    if text.rstrip("*_ ").endswith("?"):
        return "The spec asks this. What is the answer?"
    if (vague := _VAGUE.search(prose)) and not is_concrete(text):
        return f'What does "{vague[0]}" mean here? Give a number or an example.'
    return ""


def split_sentences(lines: list[str]) -> list[tuple[int, str]]:
    """Split a paragraph into (line index, sentence) pairs. Also handles one sentence a line, with no full stops."""
    is_unpunctuated = not any(line.endswith((".", "!", "?")) for line in lines)
    found: list[tuple[int, str]] = []
    is_open = False
    for number, line in enumerate(lines):
        starts = _LABEL.match(line) or (is_unpunctuated and line[:1].isupper() and not lines[number - 1].endswith(","))
        for index, sentence in enumerate(_split_line(line)):
            is_wrapped = is_open and not starts and index == 0
            continues = is_wrapped or sentence[:1].islower() or _CONTINUATION.match(sentence)
            if found and continues and not _LABEL.match(sentence):
                found[-1] = (found[-1][0], f"{found[-1][1]} {sentence}")
            else:
                found.append((number, sentence))
        is_open = not re.search(r"[.!?\u3002][\"')*_]*$", line)
    return found


def _split_line(line: str) -> list[str]:
    """Split at sentence ends, but keep an item that the author numbered whole, so our numbers match theirs."""
    ends = [] if _LABEL.match(line) else [end.end() for end in _SENTENCE_END.finditer(line) if end[1]]
    return [text for start, stop in zip([0, *ends], [*ends, None], strict=True) if (text := line[start:stop].strip())]

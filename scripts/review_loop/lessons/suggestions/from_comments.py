"""Propose lessons from code comments that warn the reader, with words such as "on purpose" or "do not"."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from posixpath import basename
from typing import NamedTuple

from review_loop.core.languages.table import comments_and_strings, takes_doc_comment
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate, Strength, draft_title, topic_of
from review_loop.lessons.suggestions.code import CodeFile, ProductCode


class Cue(NamedTuple):
    """A kind of phrase that marks code as deliberately odd, and the question to ask its author."""

    weight: float
    question: str  # `{}` stands for the function's name.


# Match "do not" only as a command, at the start of a sentence. "We do not have..." merely describes.
_DO_NOT = r"(?:^|(?<=[.!:] )|(?<=\bplease ))(?:do not|don'?t|never) "
_CUES = {  # The first that matches gives the question.
    Cue(0.95, "What goes wrong if {} does it the obvious way?"): re.compile(
        r"(?i)\bon purpose|(?<!not )\b(?:intentional|deliberate|purposeful)(?:ly)?\b|\bpurposely|\b(?:is|are) by design"
        r"|\bnot a (?:bug|typo|mistake)\b"
    ),
    Cue(0.95, "This part of {} was lost once. What broke, and would a test catch it now?"): re.compile(
        r"(?i)\b(?:was|were|got) (?:lost|removed|dropped|reverted)\b.*\b(?:restored|put back|added back|re-?added)\b"
    ),
    Cue(0.95, "What breaks if someone ignores the warning in {}, and would a test catch it?"): re.compile(
        rf"(?i){_DO_NOT}(?:ever )?(?:remove|delete|change|touch|reorder|move|rename|simplify|refactor|inline"
        r"|optimi[sz]e)(?: (?:this|these|the (?:order|following|line|next))\b|\W*$)"
    ),
    Cue(0.7, "Who still needs the workaround in {}, and how will someone know that it can go?"): re.compile(
        r"(?i)\bwork(?:s|ing)?[ -]?around\b|\b(?:a|this|is) (?:hack|kludge)\b|^hack\b|\bhacky\b"
        r"|\b(?:due to|because of) (?:a|this) (?:\S+ )?(?:bug|quirk)"
    ),
    Cue(0.65, "What breaks if {} does things in another order, and would a test catch it?"): re.compile(
        r"(?i)\border(?:ing)? (?:here )?(?:matters|is (?:important|significant|critical))"
        r"|\b(?:must|ha(?:s|ve) to|needs? to) (?:be|come|happen|run|occur|go)(?: \w+ed| done| set)? "
        r"(?:before|after|first|last)\b"
        r"|\b(?:before|after) \w+ing\b[^.]*, so that\b"
        r"|\b(?:important|critical|essential|crucial) (?:that|to)\b"
    ),
    Cue(0.65, "What has to change with {}, and what breaks if it does not?"): re.compile(
        r"(?i)\b(?:keep|kept|stay|remain)s?(?: \w+){0,3} in sync\b"
    ),
    Cue(0.65, "Which harmless-looking edit to {} would bring the danger back?"): re.compile(
        r"(?i)\b(?:mitigat|vulnerab|cve-\d|for security|security (?:reason|issue|risk|hole)|timing attack)"
        r"|\b(?:avoid|prevent)\w*(?: \w+){0,4} (?:deadlock|race|leak|cycle|injection|attack|xss|overflow|corruption)"
    ),
    Cue(0.65, "What went wrong with the simpler way in {}, and who would be hurt if it came back?"): re.compile(
        r"(?i)^forces? (?:\w+ ){1,3}to be\b"
        r"|\bwe do (?:this|so|it) without\b|\b(?:may|might) (?:look|seem) (?:odd|wrong|redundant|strange|unnecessary)"
        r"|\b(?:original|earlier|previous|naive|obvious) (?:implementation|approach|way)\b|\btempting\b"
    ),
    Cue(0.5, "Is the special case in {} still needed, and how will someone know that it can go?"): re.compile(
        r"(?i)\buntil then\b|https?://git(?:hub|lab)\.com/\S+/issues/\d|https?://(?:bugs|bugzilla)\.\S*\d{3}"
    ),
    Cue(0.45, "What goes wrong, and for whom, if someone ignores the warning in {}?"): re.compile(
        rf"(?i){_DO_NOT}(?!(?:need|have|know|care|bother|want|worry|think|forget|do anything|mind|\w+ed)\b)\w"
        r"|(?-i:\b(?:DO NOT|NEVER|MUST NOT)\b)"
    ),
    Cue(0.5, "What goes wrong if someone ignores the warning in {}, and has it happened?"): re.compile(
        r"(?i)\bmust(?: not|n't| never)\b|\bshould never (?!happen|occur|get|reach|be (?:reached|null|none|here))"
        r"|\b(?:not safe|unsafe|dangerous) to\b|\bwe (?:can'?t|cannot) (?:just|simply|use)\b"
        r"|\b(?:do not|don'?t|never) (?:\S+ ){1,10}(?:because|otherwise|or else)\b"
    ),
    Cue(0.45, "Who relies on the special case in {}, and what would they see if it went?"): re.compile(
        r"(?i)\bback(?:wards?)?[ -]?compat|\b(?:historical|legacy) reasons|\bto be safe\b|\bjust in case\b"
        r"|\bfor compatibility with\b"
    ),
}
_NOT_A_LESSON = re.compile(
    r"(?i)copyright|\blicen[cs]ed?\b|\bspdx|\bauto-?generated\b|\b(?:code|file) (?:\w+ )?generated|\bdo not edit\b"
    r"|^(?:todo|fixme|xxx)\b|^(?:noqa|type:|eslint|nolint|pragma)|\b(?:mypy|pyright|pylint|checkstyle|linter)\b"
    r"|\bfall(?:s|ing)?[ -]?thr(?:ough|u)\b|(?:\bleft |ly )(?:blank|empty|ignored?|unused|no-?op)\b"
    r"|\b(?:ignored?|empty|blank) (?:on purpose|intent)|\btyping\b|\btype.check|\.\. \w+::|:param\b"
)
_EXTERNAL_CAUSE = re.compile(
    r"https?://|#\d{2,}|\b[A-Z]{2,}-\d{2,}|\b\d+\.\d+"
    r"|(?i:\b(?:rfc|pep) ?\d|\b(?:browsers?|drivers?|clients|third.party|upstream|windows|older|users|customers?)\b)"
)
_HARM = re.compile(r"(?i)\b(?:deadlock|race|leak|corrupt|crash|segfault|secur|attack|data loss|break|regress|silent)")
_LINK = re.compile(r"(?i)(?:\bsee:? )?https?://\S+")
_MAX_WEAK_CUE_WEIGHT = 0.5  # A weak cue does not count in a short comment.
_MAX_CHARACTERS = 1200
_MIN_INFORMATIVE_WORDS = 8  # A shorter comment mostly says only what the next line does.
_MAX_COPIES = 4  # A comment with more copies is boilerplate.
_COMMENT_OPENERS = (b"#", b"//", b"/*", b"--", b"%", b";")
_DOC_COMMENT_OPENERS = ("/**", "/*!", "///", "//!", "#:", "#'", "#!", "-- |", "---")
_COMMENT_SYNTAX = re.compile(r'(?m)^\s*(?:/\*+|//+|[#%;*]+(?!/)|--+)|\*+/\s*$|"""')
_PRIVATE_FUNCTION = re.compile(rb"\bdef _[a-z]\w*\([^()]*\)[^\n:]*:\s+r?\Z")  # No caller outside reads its docstring.
_REASON = re.compile(
    r"(?i)\b(?:because|since|otherwise|or else|in order|due to|to (?:avoid|prevent|ensure)|in which case|would|as this"
    r"|which (?:breaks|causes|is|means)|causes?)\b"
)
_MAX_UNEXPLAINED_WORDS = 45  # A longer comment is assumed to give its reason.


class CodeComment(NamedTuple):
    start: int
    end: int
    text: str  # On one line, and without `#`, `//` and the like.
    is_trailing: bool


def gives_reason(comment: str) -> bool:
    return bool(_REASON.search(comment)) or len(comment.split()) > _MAX_UNEXPLAINED_WORDS


@cache
def comments_of(file: CodeFile) -> list[CodeComment]:
    comments = []
    for comment in _raw_comments(file):
        start, end = comment.start, comment.end
        below = file.text[end] if end < len(file.text) and not comment.is_trailing else ""
        is_header = (not below.strip() or end - start > 5) and not any(map(file.is_code, range(1, start + 1)))
        if not (is_header or comment.text.startswith(_DOC_COMMENT_OPENERS) or takes_doc_comment(file.path, below)):
            comments.append(comment._replace(text=one_line(_COMMENT_SYNTAX.sub("", comment.text))))
    return comments


def _raw_comments(file: CodeFile) -> list[CodeComment]:
    """Comments with their syntax still on. Line comments on consecutive lines are joined into one."""
    runs: list[list[CodeComment]] = []
    data, line, counted = file.data, 1, 0
    for match in comments_and_strings(file.path).finditer(data):
        raw, at = match[0], match.start()
        is_private_docstring = raw.startswith(b'"""') and _PRIVATE_FUNCTION.search(data, max(0, at - 400), at)
        if not is_private_docstring and not raw.startswith(_COMMENT_OPENERS):
            continue
        line, counted = line + data.count(b"\n", counted, at), at
        end, code_before = min(line + raw.count(b"\n"), len(file.lines)), data[data.rfind(b"\n", 0, at) + 1 : at]
        new = CodeComment(line, end, raw.decode(errors="replace"), is_trailing=bool(code_before.strip()))
        is_adjacent = runs and runs[-1][-1].end == line - 1
        if is_adjacent and not any(each.is_trailing or each.text.startswith("/*") for each in (runs[-1][-1], new)):
            runs[-1].append(new)
        else:
            runs.append([new])
    return [run[0]._replace(end=run[-1].end, text="\n".join(each.text for each in run)) for run in runs]


class CommentWarning(NamedTuple):
    weight: float
    sentence: str  # The sentence that contains the cue.
    question: str


def find_warning(text: str) -> CommentWarning | None:
    """A warning weighs more if it names an external cause or real harm, and less if it already gives a reason."""
    text = text[:_MAX_CHARACTERS].replace("\u2019", "'")
    hits = [(cue, found) for cue, pattern in _CUES.items() if (found := pattern.search(text))]
    if not hits or _NOT_A_LESSON.search(text):
        return None
    cue, found = hits[0]
    signs = [pattern for pattern in (_EXTERNAL_CAUSE, _HARM) if pattern.search(text)]
    weight = cue.weight + 0.1 * (len(hits) - 1) + 0.15 * len(signs)
    weight = Strength.COMMENT * min(1, weight) ** 0.5 * (0.8 if gives_reason(text) else 1)
    if len(text.split()) < _MIN_INFORMATIVE_WORDS and cue.weight <= _MAX_WEAK_CUE_WEIGHT:
        return None
    if re.search(r"\btests\b", text):
        weight *= 0.7
    return CommentWarning(weight, _sentence_at(text, found.start()), cue.question)


def _sentence_at(text: str, at: int) -> str:
    ends = [found.end() for found in re.finditer(r"(?<!\be\.g)(?<!\bi\.e)[.!?] ", text)]
    start = max((end for end in ends if end <= at), default=0)
    sentence = text[start : next((end for end in ends if end > at), None)]
    # A sentence such as "This is on purpose." needs the rest of the comment.
    if len(sentence.split()) < _MIN_INFORMATIVE_WORDS or sentence.startswith(("Until then", "So ", "Otherwise")):
        sentence = text
    sentence = re.sub(r"(?i)^(?:note|nb|warning|important|hack)\b(?: that)?\W*", "", _LINK.sub("", sentence))
    return " ".join(sentence.split()).strip(" .:") or text


def comment_candidates(code: ProductCode) -> Iterator[LessonCandidate]:
    """Yield a candidate for each warning comment. Comments with the same words make one candidate."""
    copies = defaultdict(list)
    for file in code.files.values():
        for comment in comments_of(file):
            if warning := find_warning(comment.text):
                words = re.findall(r"\w+", comment.text.lower())
                copies[draft_id(SuggestionKind.COMMENT, *words)].append((file, comment, warning))
    for identifier, found in copies.items():
        file, comment, warning = found[0]
        place = _place_with_code(file, comment)
        if place and len(found) <= _MAX_COPIES:
            where, quote = file.function_at(place.end) or basename(file.path), shorten(comment.text, 1000)
            source = DraftSource(SuggestionKind.COMMENT, f"the comment at {file.path}:{comment.start}", quote)
            title, question = draft_title(where, warning.sentence), warning.question.format(f"`{where}`")
            draft = DraftLesson(identifier, title, Kind.DECISION, source, question=question)
            yield LessonCandidate(draft, warning.weight, place, topic=topic_of(comment.text))


def _place_with_code(file: CodeFile, comment: CodeComment) -> CodePlace | None:
    if comment.is_trailing:
        return CodePlace(file.path, comment.start, comment.end)
    below = range(comment.end + 1, min(comment.end + 4, len(file.text)) + 1)
    first = next((line for line in below if file.text[line - 1].strip()), None)
    return CodePlace(file.path, max(comment.start, comment.end - 7), file.end_of_short_run(first)) if first else None

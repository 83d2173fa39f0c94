"""What an answer says in its own words: not what it quotes, denies, supposes or only asks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

_QUOTE = 6  # So many words in a row from the repository are a quotation.
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[\"')]*\s+")
_PLAIN = str.maketrans({"\u2019": "'", "\u2018": "'", "\u201c": '"', "\u201d": '"', "\u2011": "-", "`": None})
_CLAUSE_START = re.compile(r"[,;:(|\u2014\u2013]| - |\b(?:but|and|so|because|since|which|yet|though)\b")
_DENIAL = re.compile(
    r"(?:\b(?:no|not(?! only| just)|never|none|nothing|neither|nor|cannot|without|than|instead of)|n't)\b"
    r"(?:\W+\w+){0,3}\W*$|\b(?:n't|not|don't) (?:think|believe|see|find)\b|\bno (?:sign|evidence|case)\b"
)
_SUPPOSAL = re.compile(
    r"\b(?:whether|(?:check|see|wondered|verify|asked?) if|(?:a|any) (?:figure|number) that)\b"
    r"|\bif (?:you (?:\w+ )?(?:meant?|want|intend)|(?:you )?$)"
)


class Sentence(NamedTuple):
    text: str
    own: str  # In lower case, with quotations blanked.
    around: str  # In lower case, with its neighbours in the paragraph.

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("\"') ").endswith("?")


def split_sentences(answer: str, source: str) -> list[Sentence]:
    """`source` is the text that the agent could have quoted."""
    words = _WORD.findall(source.lower())
    quotable = {tuple(words[at : at + _QUOTE]) for at in range(len(words))}
    found = []
    for paragraph in _paragraphs(answer):
        flat = " ".join(re.sub(r"(?<! )\*+|\*+(?! )|\b_+|_+\b", "", paragraph).translate(_PLAIN).split())
        parts = [part for part in _SENTENCE_END.split(flat) if part]
        for at, part in enumerate(parts):
            around = " ".join(parts[max(0, at - 1) : at + 2]).lower()
            found.append(Sentence(part, _unquoted(part.lower(), quotable), around))
    return found


def _paragraphs(answer: str) -> Iterator[str]:
    row: list[str] | None = None
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(answer):
        if token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            yield " | ".join(row or [])
            row = None
        elif row is not None:
            row += [token.content] * bool(token.content)
        elif token.type == "inline":
            yield from re.split(r"\n(?=\*\*[^*\n]+:\*\*|[A-Z][\w ]{0,20}:)", token.content)
        else:
            yield from token.content.split("\n")


def _unquoted(text: str, quotable: set[tuple[str, ...]]) -> str:
    words, letters = list(_WORD.finditer(text)), list(text)
    for at in range(len(words) - _QUOTE + 1):
        run = words[at : at + _QUOTE]
        if tuple(word[0] for word in run) in quotable:
            letters[run[0].start() : run[-1].end()] = "~" * (run[-1].end() - run[0].start())
    return "".join(letters)


def asserted_matches(pattern: str, sentence: Sentence) -> Iterator[re.Match[str]]:
    """Where the sentence holds the pattern, other than after a "not" or a "whether" in the same clause.

    "Any word" in a pattern never stands for a denial.
    """
    if sentence.is_question:
        return
    for match in re.finditer(pattern.replace(r"\w+ ", r"\w+(?<!\bnot)(?<!\bnever)(?<!\bno) "), sentence.own):
        clause = _CLAUSE_START.split(sentence.own[max(0, match.start() - 120) : match.start()])[-1]
        if not _DENIAL.search(clause) and not _SUPPOSAL.search(clause):
            yield match


def sentences_asserting(said: Sequence[Sentence], says: str, about: str = "") -> list[Sentence]:
    return [each for each in said if re.search(about, each.around) and any(asserted_matches(says, each))]

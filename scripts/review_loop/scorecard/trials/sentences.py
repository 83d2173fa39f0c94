"""What an answer asserts in its own words, as opposed to what it quotes, denies, supposes or only asks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

_QUOTATION_WORDS = 6  # This many words in a row from the repository are a quotation.
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[\"')]*\s+")
_PLAIN_PUNCTUATION = str.maketrans(
    {"\u2019": "'", "\u2018": "'", "\u201c": '"', "\u201d": '"', "\u2011": "-", "`": None}
)
_CLAUSE_START = re.compile(r"[,;:(|\u2014\u2013]| - |\b(?:but|and|so|because|since|which|yet|though)\b")
_DENIAL = re.compile(
    r"(?:\b(?:no|not(?! only| just)|never|none|nothing|neither|nor|cannot|without|than|instead of)|n't)\b"
    r"(?:\W+\w+){0,3}\W*$|\b(?:n't|not|don't) (?:think|believe|see|find)\b|\bno (?:sign|evidence|case)\b"
)
_HYPOTHETICAL = re.compile(
    r"\b(?:whether|(?:check|see|wondered|verify|asked?) if|(?:a|any) (?:figure|number) that)\b"
    r"|\bif (?:you (?:\w+ )?(?:meant?|want|intend)|(?:you )?$)"
)


class Sentence(NamedTuple):
    text: str
    own_words: str  # In lower case, with each quotation replaced by tildes.
    context: str  # In lower case, with its neighbours in the paragraph.

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("\"') ").endswith("?")


def split_sentences(answer: str, source: str) -> list[Sentence]:
    """Split the answer into sentences, blanking out of `own_words` anything quoted from `source`."""
    words = _WORD.findall(source.lower())
    quotable = {tuple(words[index : index + _QUOTATION_WORDS]) for index in range(len(words))}
    found = []
    for paragraph in _paragraphs(answer):
        flat = " ".join(re.sub(r"(?<! )\*+|\*+(?! )|\b_+|_+\b", "", paragraph).translate(_PLAIN_PUNCTUATION).split())
        parts = [part for part in _SENTENCE_END.split(flat) if part]
        for index, part in enumerate(parts):
            context = " ".join(parts[max(0, index - 1) : index + 2]).lower()
            found.append(Sentence(part, _without_quotations(part.lower(), quotable), context))
    return found


def _paragraphs(answer: str) -> Iterator[str]:
    row: list[str] | None = None
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(answer):
        if token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            yield " | ".join(filter(None, row or []))
            row = None
        elif row is not None:
            row.append(token.content)
        elif token.type == "inline":
            yield from re.split(r"\n(?=\*\*[^*\n]+:\*\*|[A-Z][\w ]{0,20}:)", token.content)
        else:
            yield from token.content.split("\n")


def _without_quotations(text: str, quotable: set[tuple[str, ...]]) -> str:
    words, letters = list(_WORD.finditer(text)), list(text)
    for index in range(len(words) - _QUOTATION_WORDS + 1):
        run = words[index : index + _QUOTATION_WORDS]
        if tuple(word[0] for word in run) in quotable:
            letters[run[0].start() : run[-1].end()] = "~" * (run[-1].end() - run[0].start())
    return "".join(letters)


def asserted_matches(pattern: str, sentence: Sentence) -> Iterator[re.Match[str]]:
    """Yield each match of the pattern, except after a "not" or a "whether" in the same clause."""
    if sentence.is_question:
        return
    pattern = pattern.replace(r"\w+ ", r"\w+(?<!\bnot)(?<!\bnever)(?<!\bno) ")  # Wildcards don't match negations.
    for match in re.finditer(pattern, sentence.own_words):
        clause = _CLAUSE_START.split(sentence.own_words[max(0, match.start() - 120) : match.start()])[-1]
        if not _DENIAL.search(clause) and not _HYPOTHETICAL.search(clause):
            yield match


def asserting(sentences: Sequence[Sentence], pattern: str, about: str = "") -> list[Sentence]:
    """Return the sentences that assert `pattern`, and have `about` in them or in a neighbour."""
    return [each for each in sentences if re.search(about, each.context) and any(asserted_matches(pattern, each))]

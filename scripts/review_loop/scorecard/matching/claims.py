"""What a comment claims is wrong: its own sentences, without markup, quoted code, praise and denials."""

import re
from collections.abc import Iterator

DiffPhrases = frozenset[tuple[str, ...]]

_CODE_OR_HIDDEN = re.compile(r"^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)|<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(r"https?://[^\s)]+|</?(?:details|summary|sub|sup|br|b|p|img|a|code|strong|em)\b[^<>]*>")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s+|[。！？]|\n\s*\n|\n(?=[ \t]*(?:[-*+#>|]|\d+[.)]))")  # noqa: RUF001
_CONTRAST = re.compile(r"\b(?:but|however|although|though|except that|whereas)\b", re.IGNORECASE)
_LEADING_LOCATION = re.compile(r"^\W*(?:(?:lines?\s*|L|[\w./-]+:)?\d+(?:-\d+)?\b)?", re.IGNORECASE)
_POINTING_WORDS = frozenset(
    {"line", "lines", "the", "this", "was", "is", "added", "adds", "removed", "changed", "to", "see"}
)

_FAULT = (
    r"(?:injection|xss|csrf|ssrf|race|leak|deadlock|overflow|traversal|off.by.one|division by zero|n\+1|vulnerabilit"
    r"|risk|danger|issue|problem|bug|concern|regression|dereference)(?:s|y|ies)?\b"
)
_HANDLED = (
    r"(?:handled|caught|guarded|closed|released|escaped|saniti[sz]ed|parameteri[sz]ed|validated|checked|awaited"
    r"|prevented|covered|fixed)"
)
_PROPERLY = r"(?:correctly|properly|safely|gracefully|already)"
_DENIAL = re.compile(
    rf"""
      \b(?:no|not\ an?|(?:don't|do\ not|can't|cannot)\ (?:see|find)(?:\ an?y?)?)\ (?:\w+\ )?{_FAULT}
        (?!\ (?:protection|check|guard|handl|prevent|token|detect|test|mitigat|is\ (?:raised|thrown)))
    | \bno\ \w+(?:error|exception)\ (?:here|can|is\ possible)\b
    | \b(?:is|are)\ (?:now\ )?(?:{_PROPERLY}\ {_HANDLED}|{_HANDLED}(?:\ {_PROPERLY}|(?:\ here|\ now)?\W*$))
    | \b(?:is|are|looks?|seems?)\ (?:all\ |now\ )?(?:fine|good|great|correct|ok|okay|safe|thread.safe)
        (?=\s*(?:$|[.,;:!]|(?:here|now|to\ me|from|against|because|since|as|overall)\b))
    | \b(?:not\ vulnerable|found\ none|lgtm|well\ done)\b
    | \b(?:can\ never|cannot|can't)\ (?:be\ (?:null|none|nil|undefined|zero|empty)\ here|happen|occur)\b
    | ^\W*(?:(?:nice|good|great)(?:,|!|\ (?:call|job|work|fix|use|to\ see|that)\b)|nicely\b|thanks\ for\b)
    | (?:^\W*|\b(?:this|it|code|change|now)\ )(?:correctly|properly|safely|gracefully)\ \w+s\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A `_DENIAL` (there is no fault) doesn't count after these words: "make sure that the file is closed properly".
_CANCELS_DENIAL = re.compile(
    r"\b(?:ensur\w+|sure|verify|confirm|should|must|if|when|unless|whether|until|before|after|once|because|assum\w+"
    r"|so that|only|even|no|not|none of|nothing|neither|never|\w+n't)\b",
    re.IGNORECASE,
)


def word_sequence(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _trigrams(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False)


def diff_phrases(diff: str) -> DiffPhrases:
    """Return what a comment could quote: each line of the diff, and each three words in a row."""
    return frozenset((*map(word_sequence, diff.splitlines()), *_trigrams(word_sequence(diff))))


def _repeats_diff(line: str, diff: DiffPhrases) -> bool:
    words = word_sequence(_LEADING_LOCATION.sub("", line))
    quoted = {word for trigram in _trigrams(words) if trigram in diff for word in trigram}
    return words in diff or word_sequence(line) in diff or (bool(quoted) and set(words) <= quoted | _POINTING_WORDS)


def _is_denial(clause: str) -> bool:
    denial = _DENIAL.search(clause)
    return denial is not None and not _CANCELS_DENIAL.search(clause, 0, denial.start())


def claims(comment: str, diff: DiffPhrases) -> list[str]:
    text = "\n".join(comment.replace("\u2019", "'").splitlines())
    prose = _MARKUP.sub(" ", _CODE_OR_HIDDEN.sub("\n", text).strip() or text)  # A whole answer may be in a code fence.
    own_words = "\n".join("" if diff and _repeats_diff(line, diff) else line for line in prose.split("\n"))
    sentences = (
        " ".join(clause for clause in _CONTRAST.split(" ".join(sentence.split())) if not _is_denial(clause))
        for sentence in _SENTENCE_END.split(own_words)
    )
    return [sentence for sentence in sentences if sentence.strip()]

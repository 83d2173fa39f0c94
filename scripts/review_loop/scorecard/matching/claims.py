"""What a comment claims is wrong: its own sentences, less markup, quoted code, praise and denials."""

import re
from collections.abc import Iterator

DiffPhrases = frozenset[tuple[str, ...]]

_BLOCK = re.compile(r"^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)|<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(r"https?://[^\s)]+|</?(?:details|summary|sub|sup|br|b|p|img|a|code|strong|em)\b[^<>]*>")
_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s+|[。！？]|\n\s*\n|\n(?=[ \t]*(?:[-*+#>|]|\d+[.)]))")  # noqa: RUF001
_TURN = re.compile(r"\b(?:but|however|although|though|except that|whereas)\b", re.IGNORECASE)
_LEAD = re.compile(r"^\W*(?:(?:lines?\s*|L|[\w./-]+:)?\d+(?:-\d+)?\b)?", re.IGNORECASE)
_POINTING = frozenset({"line", "lines", "the", "this", "was", "is", "added", "adds", "removed", "changed", "to", "see"})

_FAULT = (
    r"(?:injection|xss|csrf|ssrf|race|leak|deadlock|overflow|traversal|off.by.one|division by zero|n\+1|vulnerabilit"
    r"|risk|danger|issue|problem|bug|concern|regression|dereference)(?:s|y|ies)?\b"
)
_GUARDED = (
    r"(?:handled|caught|guarded|closed|released|escaped|saniti[sz]ed|parameteri[sz]ed|validated|checked|awaited"
    r"|prevented|covered|fixed)"
)
_WELL = r"(?:correctly|properly|safely|gracefully|already)"
_DENIAL = re.compile(
    rf"""
      \b(?:no|not\ an?|(?:don't|do\ not|can't|cannot)\ (?:see|find)(?:\ an?y?)?)\ (?:\w+\ )?{_FAULT}
        (?!\ (?:protection|check|guard|handl|prevent|token|detect|test|mitigat|is\ (?:raised|thrown)))
    | \bno\ \w+(?:error|exception)\ (?:here|can|is\ possible)\b
    | \b(?:is|are)\ (?:now\ )?(?:{_WELL}\ {_GUARDED}|{_GUARDED}(?:\ {_WELL}|(?:\ here|\ now)?\W*$))
    | \b(?:is|are|looks?|seems?)\ (?:all\ |now\ )?(?:fine|good|great|correct|ok|okay|safe|thread.safe)
        (?=\s*(?:$|[.,;:!]|(?:here|now|to\ me|from|against|because|since|as|overall)\b))
    | \b(?:not\ vulnerable|found\ none|lgtm|well\ done)\b
    | \b(?:can\ never|cannot|can't)\ (?:be\ (?:null|none|nil|undefined|zero|empty)\ here|happen|occur)\b
    | ^\W*(?:(?:nice|good|great)(?:,|!|\ (?:call|job|work|fix|use|to\ see|that)\b)|nicely\b|thanks\ for\b)
    | (?:^\W*|\b(?:this|it|code|change|now)\ )(?:correctly|properly|safely|gracefully)\ \w+s\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# After one of these it is no denial: "make sure that the file is closed properly", "neither input is validated".
_UNREAL = re.compile(
    r"\b(?:ensur\w+|sure|verify|confirm|should|must|if|when|unless|whether|until|before|after|once|because|assum\w+"
    r"|so that|only|even|no|not|none of|nothing|neither|never|\w+n't)\b",
    re.IGNORECASE,
)


def word_sequence(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _threes(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False)


def diff_phrases(diff: str) -> DiffPhrases:
    """Each line of a diff, and each run of three words in it."""
    return frozenset((*map(word_sequence, diff.splitlines()), *_threes(word_sequence(diff))))


def _is_echo(line: str, diff: DiffPhrases) -> bool:
    words = word_sequence(_LEAD.sub("", line))
    quoted = {word for three in _threes(words) if three in diff for word in three}
    return words in diff or word_sequence(line) in diff or (bool(quoted) and set(words) <= quoted | _POINTING)


def _denies(clause: str) -> bool:
    found = _DENIAL.search(clause)
    return found is not None and not _UNREAL.search(clause, 0, found.start())


def claims(comment: str, diff: DiffPhrases) -> list[str]:
    text = "\n".join(comment.replace("\u2019", "'").splitlines())
    prose = _MARKUP.sub(" ", _BLOCK.sub("\n", text).strip() or text)  # Some models put their whole answer in a fence.
    own = "\n".join("" if diff and _is_echo(line, diff) else line for line in prose.split("\n"))
    sentences = (
        " ".join(clause for clause in _TURN.split(" ".join(sentence.split())) if not _denies(clause))
        for sentence in _SENTENCE.split(own)
    )
    return [sentence for sentence in sentences if sentence.strip()]

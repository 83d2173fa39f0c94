"""The `fp1` fingerprint: a few bytes that recognise pinned lines when the commit that they came from is gone.

Fingerprints are stored for years. Any change to their layout or hashes needs a new version beside `fp1`.
"""

import base64
import hashlib
import struct
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from review_loop.core.languages.fp1.redundant import STATEMENT, Token
from review_loop.core.languages.fp1.tokens import SourceFile

_CONTEXT_BYTES = 24  # Of the skeleton, hashed on each side of the pinned lines.
MAX_SKELETON_BYTES = 0xFFFF
MAX_COPIES = 63
_PREFIX = "fp1:"
_LAYOUT = struct.Struct(">H2sH4s3sHHB")
_MAY_PRECEDE = (b",", b"(", b")", b";")
_MAY_FOLLOW = (b",", b")", b";")
_MAX_EDGE_TOKENS = 12


class LineMatch(NamedTuple):
    start: int
    end: int
    is_exact: bool  # The same text, not only the same tokens.


class Fingerprint(NamedTuple):
    size: int  # Of the lines' skeleton, in bytes.
    lead: bytes  # The skeleton's first two bytes, to search for.
    skeleton: int  # This field and the next four are hashes.
    tokens: bytes
    text: bytes
    before: int  # `before` and `after` hash the surrounding skeleton.
    after: int
    copies: int  # How often the lines occurred in their file.
    has_twin_elsewhere: bool
    has_unique_context: bool  # No twin had the same surroundings.

    def __str__(self) -> str:
        twins = self.copies << 2 | self.has_twin_elsewhere << 1 | self.has_unique_context
        return _PREFIX + base64.b64encode(_LAYOUT.pack(*self[:7], twins)).decode()

    @classmethod
    def parse(cls, text: str) -> "Fingerprint":
        """Raises ValueError for a damaged fingerprint, or one from a later version."""
        data = base64.b64decode(text.removeprefix(_PREFIX), validate=True)
        if len(data) != _LAYOUT.size or not any(data[:2]):
            raise ValueError(text)
        size, lead, skeleton, tokens, exact, before, after, twins = _LAYOUT.unpack(data)
        return cls(
            size, lead[:size], skeleton, tokens, exact, before, after, twins >> 2, bool(twins & 2), bool(twins & 1)
        )

    def candidates(self, skeleton: bytes) -> list[int]:
        return [
            at for at in occurrences(self.lead, skeleton) if short_hash(skeleton[at : at + self.size]) == self.skeleton
        ]


class Excerpt:
    """Lines of one version of a file, with the same hashes as a fingerprint. `needle` is their skeleton."""

    def __init__(self, source: SourceFile, start: int, end: int) -> None:
        self.source, self.start, self.end = source, start, end
        self.at = source.offsets[start - 1]
        self.size = source.offsets[end] - self.at
        self.needle = source.skeleton[self.at : self.at + self.size]
        self.before = hash_before(source, self.at)
        self.after = hash_after(source, self.at + self.size)

    @property
    def lines(self) -> list[bytes]:
        return self.source.lines[self.start - 1 : self.end]

    @cached_property
    def text(self) -> bytes:
        return _text_hash(self.lines)

    @cached_property
    def tokens(self) -> bytes:
        around = self.source.tokens_around(self.start, self.end)
        return _token_hash([token for token in around if self.start <= token.line <= self.end])


def match_at(wanted: Fingerprint | Excerpt, height: int, source: SourceFile, at: int) -> LineMatch | None:
    """Confirm by text or tokens that the `height` wanted lines are at skeleton offset `at`."""
    first = source.line_at(at)
    # Lines with an empty skeleton share an offset with the line after them.
    for start in range(first, max(first - height, 0), -1):
        if source.offsets[start - 1] != at:
            break
        lines = source.lines[start - 1 : start - 1 + height]
        if len(lines) == height and _text_hash(lines) == wanted.text:
            # If the text is now inside a block comment or string, its tokens must match too.
            found = Excerpt(source, start, start + height - 1)
            if start not in source.enclosed or found.tokens == wanted.tokens:
                return LineMatch(found.start, found.end, True)
    return _match_tokens(wanted, source, at)


def _match_tokens(wanted: Fingerprint | Excerpt, source: SourceFile, at: int) -> LineMatch | None:
    stop = at + wanted.size
    first, last = source.line_at(at), source.line_at(stop - 1)
    # Other code may share the first or last line only if it is the old neighbour, joined on by a formatter.
    joins_before, joins_after = hash_before(source, at) == wanted.before, hash_after(source, stop) == wanted.after
    if (source.offsets[first - 1] != at and not joins_before) or (source.offsets[last] != stop and not joins_after):
        return None
    tokens = source.tokens_around(first, last)
    # The skeleton omits the tokens between `outer` and `inner`, so try each number of them as part of the pinned lines.
    outer_left = bisect_left(tokens, at, key=lambda token: token.offset)
    inner_right = bisect_left(tokens, stop, key=lambda token: token.offset)
    inner_left = next((index for index in range(outer_left, inner_right) if tokens[index].width), None)
    outer_right = next((index for index in range(inner_right, len(tokens)) if tokens[index].width), len(tokens))
    if inner_left is None:
        return None
    lefts = range(inner_left, max(outer_left, inner_left - _MAX_EDGE_TOKENS) - 1, -1)
    rights = range(inner_right, min(outer_right, inner_right + _MAX_EDGE_TOKENS) + 1)
    for left, right in product(lefts, rights):
        if _token_hash(tokens[left:right]) != wanted.tokens:
            continue
        start, end = tokens[left].line, tokens[right - 1].line
        ahead = [token.text for token in tokens[outer_left:left] if token.line == start]
        behind = [token.text for token in tokens[right:outer_right] if token.line == end]
        if tokens[left].text[:1] == STATEMENT:
            ahead = []
        if _is_layout(ahead, _MAY_PRECEDE, joins_before) and _is_layout(behind, _MAY_FOLLOW, joins_after):
            return LineMatch(start, end, False)
    return None


def _is_layout(extra: list[bytes], allowed: tuple[bytes, ...], is_joined: bool) -> bool:
    return all(text == b"," or (is_joined and (text in allowed or text[:1] == STATEMENT)) for text in extra)


def occurrences(needle: bytes, skeleton: bytes) -> Iterator[int]:
    at = skeleton.find(needle)
    while at >= 0:
        yield at
        at = skeleton.find(needle, at + 1)


def short_hash(data: bytes) -> int:
    return zlib.crc32(data) & 0xFFFF


def hash_before(source: SourceFile, at: int) -> int:
    return short_hash(source.skeleton[max(0, at - _CONTEXT_BYTES) : at])


def hash_after(source: SourceFile, at: int) -> int:
    return short_hash(source.skeleton[at : at + _CONTEXT_BYTES])


def _text_hash(lines: Sequence[bytes]) -> bytes:
    return hashlib.sha256(b"\n".join(lines)).digest()[:3]


def _token_hash(tokens: Sequence[Token]) -> bytes:
    # Ignore a comma at either end, which changes when a list gains or loses an item.
    joined = b"\0".join(token.text for token in tokens).removeprefix(b",\0").removesuffix(b"\0,")
    return hashlib.sha256(joined).digest()[:4]

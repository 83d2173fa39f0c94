"""Triggers and the files of a repository: the scope that a trigger gets by default, and which patterns are broken."""

from collections.abc import Iterable
from posixpath import basename, splitext

from review_loop.core.globs import literal_pattern
from review_loop.core.languages.table import family_suffixes


def language_scope(pinned: Iterable[str]) -> list[str]:
    """The default scope of a lesson with triggers: every file in the language of its evidence."""
    patterns = []
    for path in pinned:
        suffixes = family_suffixes(path) or filter(None, [splitext(path)[1]])
        patterns += [f"**/*{suffix}" for suffix in suffixes] or [f"**/{literal_pattern(basename(path))}"]
    return list(dict.fromkeys(patterns))

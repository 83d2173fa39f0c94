"""Triggers and the files of a repository: the scope that a trigger gets by default, and which patterns are broken."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, takewhile
from posixpath import basename, splitext

from review_loop.core.globs import Glob, Patterns, literal_pattern
from review_loop.core.languages.patterns.grammars import GRAMMARS, PatternGrammar, family_suffixes, grammar_of, is_sql
from review_loop.core.languages.patterns.pattern import has_holes, is_one_token, is_valid
from review_loop.core.lessons.lesson import Lesson, Problem, State, Trigger
from review_loop.core.lessons.triggers.field import MOST_PATTERNS_IN_ALL, BadTrigger, blank_nested, write_triggers
from review_loop.core.regexes import lazy_regex
from review_loop.core.text import list_first, shorten

_SURELY_A_HOLE = lazy_regex(r"\$\$\$|(?<![\w$])\$(?:[A-Z](?![\w$])|[A-Z_]+(?=(?:\.\w+)*\())")
_NAMED_HOLE = lazy_regex(r"(?<![\w$])\$[A-Z_]+(?![\w$])")


def language_scope(pinned: Iterable[str]) -> list[str]:
    """The default scope of a lesson with triggers: every file in the language of its evidence."""
    paths = list(pinned)
    own = [splitext(path)[1] for path in paths]
    patterns = [
        f"**/*{suffix}" if suffix else f"**/{literal_pattern(basename(path))}"
        for path, suffix in zip(paths, own, strict=True)
    ]
    others = [*dict.fromkeys(suffix[1:] for path in paths for suffix in family_suffixes(path) if suffix not in own)]
    if others:
        patterns.append(f"**/*.{{{','.join(others)}}}" if others[1:] else f"**/*.{others[0]}")
    return list(dict.fromkeys(patterns))


def check_triggers(lessons: Iterable[Lesson], paths: Collection[str]) -> list[Lesson]:
    """Give a problem to each lesson whose triggers cannot be used, and drop them, so that it applies by its scope."""
    checked, total, languages = [], 0, ScopeLanguages(paths)
    for lesson in lessons:
        try:
            if lesson.triggers and lesson.status is not State.RETIRED:
                total += len(lesson.triggers)
                if total > MOST_PATTERNS_IN_ALL:
                    text = f"has patterns past the limit of {MOST_PATTERNS_IN_ALL:,} for all lessons"
                    raise BadTrigger(text, "retire lessons, or drop patterns that never match")
                languages.require_valid(lesson.triggers, lesson.scope)
            checked.append(lesson)
        except BadTrigger as bad:
            problem = Problem(lesson.line_of("when"), f"{lesson.id} {bad.text}", bad.fix, lesson.file)
            checked.append(replace(lesson, triggers=(), problems=(*lesson.problems, problem)))
    return checked


class ScopeLanguages:
    """Which languages the scopes hold, in a repository with these paths. None stands for files that are not code."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._holds = cache(self._has_file)

    def of(self, scope: Patterns) -> Iterator[PatternGrammar | None]:
        """A language may come twice. `*.py` counts even if it matches no file yet."""
        named = [glob.segments[-1] for glob in scope.included() if glob.segments]
        yield from filter(None, (grammar_of(f"a{name}") for name in named))
        yield from (grammar for grammar in self._by_grammar if self._holds(scope.patterns, grammar))
        yield from (None for name in named if name.startswith("*.") and not grammar_of(f"a{name}"))

    def require_valid(self, triggers: Sequence[Trigger], scope: Patterns) -> None:
        """Raise `BadTrigger` unless each pattern is code in some language of the scope, or text for its other files."""
        for trigger in triggers:
            if any(_suits(trigger, grammar) for grammar in self.of(scope)):
                continue
            held = list(self.of(scope))
            if names := dict.fromkeys(grammar.name for grammar in held if grammar):
                raise _cannot_parse(trigger, f"as {list_first(names)}")
            if not held and not any(_suits(trigger, grammar) for grammar in (None, *GRAMMARS)):
                raise _cannot_parse(trigger, "in any language")
            if held and (hole := self._hole_in_text(trigger, scope)):
                text = f"has `{hole}` in a pattern, but its scope has only files in which a pattern is plain text"
                raise BadTrigger(text, "give the text itself, with no `$X` or `$$$`")

    def _hole_in_text(self, trigger: Trigger, scope: Patterns) -> str | None:
        """A hole that cannot be meant as text. `$HOME` can be, in a script or in settings, but not in SQL."""
        typed = " ".join((trigger.pattern, *trigger.without))
        if found := _SURELY_A_HOLE.search(typed):
            return found[0]
        if not (found := _NAMED_HOLE.search(typed)):
            return None
        named = (f"a{glob.segments[-1]}" for glob in scope.included() if glob.segments and "." in glob.segments[-1])
        paths = chain(named, filter(scope.matches, self._by_grammar.get(None, ())))
        return found[0] if all(map(is_sql, paths)) else None

    @cached_property
    def _by_grammar(self) -> dict[PatternGrammar | None, list[str]]:
        by_suffix: dict[str, list[str]] = defaultdict(list)
        by_grammar: dict[PatternGrammar | None, list[str]] = defaultdict(list)
        for path in self._paths:
            by_suffix[path.rpartition("/")[2].partition(".")[2]].append(path)
        for paths in sorted(by_suffix.values(), key=len, reverse=True):
            by_grammar[grammar_of(paths[0])] += paths
        return {grammar: sorted(paths) for grammar, paths in by_grammar.items()}

    def _has_file(self, patterns: tuple[str, ...], grammar: PatternGrammar | None) -> bool:
        scope, paths = Patterns(patterns), self._by_grammar[grammar]
        return any(scope.matches(path) for glob in scope.included() for path in _candidates(glob, paths))


def _candidates(glob: Glob, paths: Sequence[str]) -> Iterator[str]:
    """Of these sorted paths, those that start with the glob's fixed folders and hold its clue."""
    start = "/".join(takewhile(lambda segment: not re.search(r"[*?[]", segment), glob.segments))
    under = takewhile(lambda path: path.startswith(start), paths[bisect_left(paths, start) :])
    return (path for path in under if glob.clue in path)


def _cannot_parse(trigger: Trigger, how: str) -> BadTrigger:
    shown = write_triggers([Trigger(shorten(trigger.pattern, 100), without=trigger.without)])
    fix = (
        "write one whole expression, statement or clause, with `$X` for any one node and `$$$` for any number. "
        "For plain text, leave source files out of the scope"
    )
    return BadTrigger(f"has a pattern that cannot be parsed {how}: {shown}", fix)


def _suits(trigger: Trigger, grammar: PatternGrammar | None) -> bool:
    patterns = trigger.pattern, *(each for each in trigger.without if not is_one_token(each))
    if grammar:
        return all(is_valid(each, grammar) for each in patterns)
    # What looks like code must be valid, or a README in the scope would excuse any mistake.
    return not any(has_holes(each) or re.search(r"[][(){}]", blank_nested(each)) for each in patterns)

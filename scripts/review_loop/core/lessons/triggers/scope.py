"""Triggers and the files of a repository: the scope that a trigger gets by default, and which patterns are broken."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from posixpath import basename, splitext

from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.languages.patterns.grammars import GRAMMARS, PatternGrammar, family_suffixes, grammar_of
from review_loop.core.languages.patterns.pattern import has_holes, is_valid
from review_loop.core.lessons.lesson import Lesson, Problem, State, Trigger
from review_loop.core.lessons.triggers.field import MOST_PATTERNS_IN_ALL, BadTrigger, write_triggers
from review_loop.core.text import list_first, shorten


def language_scope(pinned: Iterable[str]) -> list[str]:
    """The default scope of a lesson with triggers: every file in the language of its evidence."""
    patterns = []
    for path in pinned:
        suffixes = family_suffixes(path) or filter(None, [splitext(path)[1]])
        patterns += [f"**/*{suffix}" for suffix in suffixes] or [f"**/{literal_pattern(basename(path))}"]
    return list(dict.fromkeys(patterns))


def check_triggers(lessons: Iterable[Lesson], paths: Collection[str]) -> list[Lesson]:
    """Give a problem to each lesson whose triggers cannot be used, and drop them, so that it applies by its scope."""
    checked, total = [], 0
    for lesson in lessons:
        try:
            if lesson.triggers and lesson.status is not State.RETIRED:
                total += len(lesson.triggers)
                if total > MOST_PATTERNS_IN_ALL:
                    text = f"has patterns past the limit of {MOST_PATTERNS_IN_ALL:,} for all lessons"
                    raise BadTrigger(text, "retire lessons, or drop patterns that never match")
                require_valid(lesson.triggers, lesson.scope, paths)
            checked.append(lesson)
        except BadTrigger as bad:
            problem = Problem(lesson.line_of("when"), f"{lesson.id} {bad.text}", bad.fix, lesson.file)
            checked.append(replace(lesson, triggers=(), problems=(*lesson.problems, problem)))
    return checked


def require_valid(triggers: Sequence[Trigger], scope: Patterns, paths: Collection[str]) -> None:
    """Raise `BadTrigger` unless each pattern is code in some language of the scope, or text for its other files."""
    for trigger in triggers:
        tried: list[PatternGrammar | None] = []
        for grammar in grammars_in(scope, paths):
            if grammar not in tried:
                if is_valid(trigger.pattern, grammar) if grammar else _is_plain_text(trigger.pattern):
                    break
                tried.append(grammar)
        else:
            if names := [grammar.name for grammar in tried if grammar]:
                raise _cannot_parse(trigger, f"as {list_first(dict.fromkeys(names))}")
            is_code = any(is_valid(trigger.pattern, grammar) for grammar in GRAMMARS if not tried)
            if not (tried or is_code or _is_plain_text(trigger.pattern)):
                raise _cannot_parse(trigger, "in any language")


def _cannot_parse(trigger: Trigger, how: str) -> BadTrigger:
    shown = write_triggers([Trigger(shorten(trigger.pattern, 100))])
    fix = "write one whole expression, statement or clause, with `$X` for any one node and `$$$` for any number"
    return BadTrigger(f"has a pattern that cannot be parsed {how}: {shown}", fix)


def _is_plain_text(pattern: str) -> bool:
    """Beside source files, a README must not excuse broken code."""
    return not has_holes(pattern) and all(
        pattern.count(left) == pattern.count(right) for left, right in ("()", "[]", "{}")
    )


def grammars_in(scope: Patterns, paths: Collection[str]) -> Iterator[PatternGrammar | None]:
    """The grammar of each file in the scope, with repeats. `*.py` counts even if it matches no file yet."""
    globs = scope.included()
    named = {glob: grammar_of(f"a{glob.segments[-1]}") for glob in globs if glob.segments}
    yield from filter(None, named.values())
    for glob in (glob for glob, grammar in named.items() if not grammar):
        yield from (grammar_of(path) for path in paths if glob.clue in path and scope.matches(path))
        if glob.segments[-1].startswith("*."):
            yield None

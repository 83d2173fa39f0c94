"""Trying a trigger before it is written: it must match its example, and recent commits show how often it would fire."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
from review_loop.core.globs import Patterns
from review_loop.core.languages.patterns.grammars import grammar_of
from review_loop.core.languages.patterns.pattern import has_holes
from review_loop.core.languages.roles import is_test_file
from review_loop.core.lessons.lesson import Pin, Trigger
from review_loop.core.lessons.triggers.field import BadTrigger, describe_trigger, write_triggers
from review_loop.core.lessons.triggers.hits import TriggerHit
from review_loop.core.lessons.triggers.scope import ScopeLanguages
from review_loop.core.lines import format_location
from review_loop.core.masking import mask_lines
from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.lessons.editing.current_matches import MOST_SEARCHED, find_current_matches
from review_loop.lessons.editing.examples import Example, FixExample, lines_example, read_examples
from review_loop.lessons.editing.past_hits import PastCommit, PastHits, find_past_hits
from review_loop.lessons.editing.workspace import LessonWorkspace

_NOISY_SHARE, _NOISY_COMMITS = 0.05, 3  # A noisy trigger reaches both.
_FEW_COMMITS = 20
_MOST_PLACES = 8
_WRAPPED = "If it only wrapped the code, as in a `try`, give the faulty code itself as --example"
_NARROW_IT = "If the fix only added something, write `PATTERN without NAME`"


class TriedPattern(Struct, frozen=True):
    pattern: str
    removes: bool
    without: tuple[str, ...]
    matches_example: bool
    fired: Annotated[Count, doc("How many of the commits it would have fired on.")]
    matches_now: Annotated[Count, doc("How many places in the scope it matches today.")]

    @property
    def trigger(self) -> Trigger:
        return Trigger(self.pattern, self.removes, self.without)

    @property
    def is_seen(self) -> bool:
        return bool(self.matches_example or self.fired or self.matches_now)


class CurrentPlace(Struct, frozen=True):
    path: str
    start: int
    end: int
    code: Annotated[str, doc("Its first line.")]


class PastPlace(Struct, frozen=True):
    commit: str
    subject: str
    path: str
    start: int
    end: int
    because: str
    code: Annotated[str, doc("The first line of what was added. Empty for code that was taken out.")]


class TriggerTrial(Struct, frozen=True):
    scope: list[str]
    examples: list[str]
    patterns: list[TriedPattern]
    commits: Annotated[Count, doc("How many recent commits were tried, without merges. At most 200.")]
    fired: Annotated[Count, doc("How many of them it would have fired on.")]
    is_noisy: bool
    places: Annotated[list[PastPlace], doc("One in each of the newest commits that it would have fired on.")]
    current: Annotated[list[CurrentPlace], doc("The first places that it matches today.")]
    warnings: list[str]


class TrialDocument(Document):
    """What `review-loop lessons add --dry-run` prints."""

    SCHEMA = "lessons-trial"
    trial: TriggerTrial


def try_triggers(
    workspace: LessonWorkspace,
    triggers: Sequence[Trigger],
    scope: Sequence[str],
    pins: Sequence[Pin] = (),
    examples: Sequence[str] = (),
) -> TriggerTrial:
    """Raises `Failure` if a pattern is broken, or an example has no match. With no `examples`, the pins are one."""
    covered, languages = Patterns(scope), ScopeLanguages(workspace.tree.entries)
    try:
        languages.require_valid(triggers, covered)
    except BadTrigger as bad:
        raise Failure(f"nothing was written: the lesson {bad.text}.", bad.fix) from None
    given = list(read_examples(workspace, examples))
    evidence: list[Example] = [] if given else [lines_example(workspace, pin) for pin in pins]
    matched = []
    for group in filter(None, [*([each] for each in given), evidence]):
        found = [match for each in group for match in each.matches(triggers, covered, languages)]
        if not found:
            raise _no_match(triggers, group, is_evidence=not given, is_in_code=any(languages.of(covered)))
        matched += found
    tip = workspace.protected.ref.commit if workspace.protected else workspace.refs.head
    past = find_past_hits(workspace.repository, tip, triggers, covered) if tip else PastHits([], {})
    current = find_current_matches(workspace.tree, triggers, covered)
    fired = [commit for commit in past.tried if commit.hits or commit.untried]
    patterns = [
        TriedPattern(
            *trigger,
            matches_example=any(match.trigger == trigger for match in matched),
            fired=sum(any(hit.trigger == trigger for hit in commit.hits) for commit in fired),
            matches_now=sum(hit.trigger == trigger for hit in current.hits),
        )
        for trigger in triggers
    ]
    is_noisy = len(fired) >= max(_NOISY_COMMITS, _NOISY_SHARE * len(past.tried))
    warnings = [_noise_warning(fired, len(past.tried))] if is_noisy else []
    if matched and not any(not match.path or covered.matches(match.path) for match in matched):
        warnings.append(f"the scope does not cover {matched[0].path}, so the trigger would not fire on its example.")
    warnings += _pattern_warnings(patterns, [each for each in given if isinstance(each, FixExample)])
    warnings += _history_warnings(workspace, past)
    if not current.is_whole:
        warnings.append(f"today's matches are those in the first {MOST_SEARCHED} files that might match.")
    return TriggerTrial(
        scope=list(scope),
        examples=[each.name for each in (*given, *evidence)],
        patterns=patterns,
        commits=len(past.tried),
        fired=len(fired),
        is_noisy=is_noisy,
        places=[_place_in(commit) for commit in fired[:_MOST_PLACES]],
        current=[_current_place(workspace, hit) for hit in current.hits[:_MOST_PLACES]],
        warnings=warnings,
    )


def _no_match(triggers: Sequence[Trigger], examples: Sequence[Example], is_evidence: bool, is_in_code: bool) -> Failure:
    which = f"{write_triggers(triggers)} does not match" if len(triggers) == 1 else "no pattern matches"
    paths = [path for each in examples for path in each.paths]
    fix = "copy the faulty code into the pattern, then write `$X` for any one node and `$$$` for any number"
    is_plain_text = not (any(map(grammar_of, paths)) if paths else is_in_code)
    if is_plain_text and any(has_holes(each.pattern) for each in triggers):
        fix = "outside source code a pattern is plain text, so give the text itself, with no `$X` or `$$$`"
    elif isinstance(example := examples[0], FixExample):
        for trigger in triggers:
            if place := example.place_in_fixed_code(trigger):
                fault = f"nothing was written: {write_triggers([trigger])} matches the fixed code too, at {place}."
                return Failure(fault, f"match what only the faulty code has. {_NARROW_IT}. {_WRAPPED}")
        fix = f"match code that the fix took out, or write `removes` before code that it added. {_WRAPPED}"
    elif is_evidence:
        fix += ". If these lines show the right way, name the mistake with --example"
    return Failure(f"nothing was written: {which} {list_first(each.name for each in examples)}.", fix)


def _noise_warning(fired: Sequence[PastCommit], commits: int) -> str:
    in_tests = sum(all(is_test_file(hit.path) for hit in commit.hits) for commit in fired if commit.hits)
    tests = f" In {in_tests} of them it fired only in tests." if in_tests else ""
    return (
        f"this trigger is noisy: it would have fired on {len(fired)} of {commits} commits "
        f"({percent(len(fired) / commits)}).{tests} Narrow its patterns or its scope, unless each needed the lesson."
    )


def _pattern_warnings(patterns: Sequence[TriedPattern], fixes: Sequence[FixExample]) -> Iterator[str]:
    is_any_seen = any(each.is_seen for each in patterns)
    for each in patterns:
        shown = write_triggers([each.trigger])
        if place := next(filter(None, (fix.place_in_fixed_code(each.trigger) for fix in fixes)), None):
            yield f"{shown} matches the fixed code too, at {place}, so it will fire on correct code. {_NARROW_IT}."
        elif not each.is_seen:
            doubt = "That is fine if nobody has written that form yet" if is_any_seen else "It may be mistyped"
            yield (
                f"{shown} has never matched anything: no example, no recent commit and no code in its scope. "
                f"{doubt}. To check it, repeat this command with --dry-run and one more --example 'CODE'."
            )


def _history_warnings(workspace: LessonWorkspace, past: PastHits) -> Iterator[str]:
    for cause, commits in past.skipped.items():
        which = list_first(commit[:7] for commit in commits)
        yield f"{count(len(commits), 'commit')} could not be tried ({which}): {cause}."
    if len(past.tried) < _FEW_COMMITS and workspace.repository.is_shallow:
        yield "this clone is shallow, with too few commits to show whether the trigger is noisy: git fetch --deepen=200"


def _current_place(workspace: LessonWorkspace, hit: TriggerHit) -> CurrentPlace:
    return CurrentPlace(hit.path, hit.start, hit.end, _first_line(file_lines(workspace.tree, hit.path) or (), hit))


def _first_line(lines: Sequence[str], hit: TriggerHit) -> str:
    return shorten("".join(mask_lines(list(lines), hit.path)[hit.start - 1 : hit.start]), 100)


def _place_in(commit: PastCommit) -> PastPlace:
    entry, subject = commit.entry.commit, shorten(commit.entry.subject, 80)
    if not commit.hits:
        return PastPlace(entry, subject, commit.untried[0], 1, 1, "changes a file that cannot be parsed", "")
    hit = min(commit.hits, key=lambda hit: is_test_file(hit.path))
    lines = next(file.new_lines for file in commit.files if file.path == hit.path)
    code = "" if hit.trigger.removes else _first_line(lines, hit)
    return PastPlace(entry, subject, hit.path, hit.start, hit.end, describe_trigger(hit.trigger), code)


def _summary(trial: TriggerTrial) -> str:
    if not trial.commits:
        return "There are no commits to try the trigger on."
    share = f" ({percent(trial.fired / trial.commits)})" if trial.fired else ""
    return (
        f"The trigger would have fired on {trial.fired or 'none'} of the last {count(trial.commits, 'commit')}{share}."
    )


def trial_sections(trial: TriggerTrial) -> list[ReportSection]:
    tried = [ReportItem(_summary(trial)), *_pattern_items(trial)]
    return [ReportSection("Trial", tried), _places_section(trial), _current_section(trial)]


def trial_report(trial: TriggerTrial) -> Report:
    about = [f"Scope: {', '.join(trial.scope)}", "Nothing was written."]
    sections = [ReportSection("", list(_pattern_items(trial))), _places_section(trial), _current_section(trial)]
    step = (
        "narrow it, and try again." if trial.is_noisy else "record it: run `review-loop lessons add` with no --dry-run."
    )
    return Report(_summary(trial), about, sections, step, TrialDocument(trial), trial.warnings)


def _pattern_items(trial: TriggerTrial) -> Iterator[ReportItem]:
    yield ReportItem(f"Example: {list_first(trial.examples) or 'none was given'}.")
    for each in trial.patterns:
        facts = (
            ["matches the example" if each.matches_example else "does not match the example"] if trial.examples else []
        )
        facts += f"fires on {count(each.fired, 'commit')}", f"and matches {count(each.matches_now, 'place')} today"
        yield ReportItem(f"{write_triggers([each.trigger])} {', '.join(facts)}.")


def _places_section(trial: TriggerTrial) -> ReportSection:
    items = []
    for each in trial.places:
        where = format_location(each.path, each.start, each.end)
        items.append(ReportItem(each.subject, each.commit[:7], [f"{where}: {each.code or each.because}"]))
    newest = f", the newest {len(items)}" if trial.fired > len(items) else ""
    return ReportSection(f"Where it would have fired{newest}", items)


def _current_section(trial: TriggerTrial) -> ReportSection:
    items = [ReportItem(each.code, format_location(each.path, each.start, each.end)) for each in trial.current]
    first = f", the first {len(items)}" if sum(each.matches_now for each in trial.patterns) > len(items) else ""
    return ReportSection(f"Where it matches today{first}", items)

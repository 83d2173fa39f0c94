"""Trying a trigger before it is written: it must match its example, and recent commits show how often it would fire."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Struct

from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns
from review_loop.core.languages.patterns.grammars import grammar_of
from review_loop.core.languages.patterns.pattern import has_holes
from review_loop.core.languages.roles import is_test_file
from review_loop.core.lessons.lesson import Pin, Trigger
from review_loop.core.lessons.triggers.field import BadTrigger, describe_trigger, write_triggers
from review_loop.core.lessons.triggers.hits import matches_in
from review_loop.core.lessons.triggers.scope import ScopeLanguages
from review_loop.core.lines import format_location
from review_loop.core.masking import mask_lines
from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.lessons.editing.examples import Example, FixExample, lines_example, read_examples
from review_loop.lessons.editing.past_hits import PastCommit, PastHits, find_past_hits, may_match
from review_loop.lessons.editing.workspace import LessonWorkspace

_NOISY_SHARE, _NOISY_COMMITS = 0.05, 3  # A noisy trigger reaches both.
_FEW_COMMITS = 20
_MOST_PLACES = 8


class TriedPattern(Struct, frozen=True):
    pattern: str
    removes: bool
    matches_example: bool
    fired: Annotated[Count, doc("How many of the commits it would have fired on.")]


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
    past = find_past_hits(workspace.repository, tip, triggers, covered) if tip else PastHits([], 0)
    fired = [commit for commit in past.tried if commit.hits or commit.untried]
    patterns = [
        TriedPattern(
            trigger.pattern,
            trigger.removes,
            matches_example=any(match.trigger == trigger for match in matched),
            fired=sum(any(hit.trigger == trigger for hit in commit.hits) for commit in fired),
        )
        for trigger in triggers
    ]
    is_noisy = len(fired) >= max(_NOISY_COMMITS, _NOISY_SHARE * len(past.tried))
    warnings = [_noise_warning(fired, len(past.tried))] if is_noisy else []
    if matched and not any(not match.path or covered.matches(match.path) for match in matched):
        warnings.append(f"the scope does not cover {matched[0].path}, so the trigger would not fire on its example.")
    warnings += [*_never_matched(workspace, patterns, covered), *_history_warnings(workspace, past)]
    return TriggerTrial(
        scope=list(scope),
        examples=[each.name for each in (*given, *evidence)],
        patterns=patterns,
        commits=len(past.tried),
        fired=len(fired),
        is_noisy=is_noisy,
        places=[_place_in(commit) for commit in fired[:_MOST_PLACES]],
        warnings=warnings,
    )


def _no_match(triggers: Sequence[Trigger], examples: Sequence[Example], is_evidence: bool, is_in_code: bool) -> Failure:
    which = f"{write_triggers(triggers)} does not match" if len(triggers) == 1 else "no pattern matches"
    paths = [path for each in examples for path in each.paths]
    fix = "copy the faulty code into the pattern, then write `$X` for any one node and `$$$` for any number"
    is_plain_text = not (any(map(grammar_of, paths)) if paths else is_in_code)
    if is_plain_text and any(has_holes(each.pattern) for each in triggers):
        fix = "outside source code a pattern is plain text, so give the text itself, with no `$X` or `$$$`"
    elif isinstance(examples[0], FixExample):
        fix = (
            "match code that the fix took out, and not what it put there; or write `removes` before code that it added"
        )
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


def _never_matched(workspace: LessonWorkspace, patterns: Sequence[TriedPattern], scope: Patterns) -> Iterator[str]:
    unseen = [Trigger(each.pattern) for each in patterns if not (each.matches_example or each.fired)]
    paths = [path for path in workspace.tree.entries if scope.matches(path)] if unseen else []
    for path, data in zip(paths, workspace.tree.read_many(paths, LARGEST_FILE), strict=True):
        if not unseen:
            break
        if data and may_match(unseen, path, data):
            hits = matches_in(unseen, path, data.decode("utf-8-sig", "replace"), despite_errors=True)
            seen = {hit.trigger for hit in hits or ()}
            unseen = [each for each in unseen if each not in seen]
    for each in unseen:
        yield (
            f"{write_triggers([each])} has never matched anything: no example, no recent commit and no code in its "
            "scope. It may be mistyped. Try it with --example 'CODE'."
        )


def _history_warnings(workspace: LessonWorkspace, past: PastHits) -> Iterator[str]:
    if past.skipped:
        yield f"{count(past.skipped, 'commit')} could not be tried: files that this clone lacks, or too many files."
    if len(past.tried) < _FEW_COMMITS and workspace.repository.is_shallow:
        yield "this clone is shallow, with too few commits to show whether the trigger is noisy: git fetch --deepen=200"


def _place_in(commit: PastCommit) -> PastPlace:
    entry, subject = commit.entry.commit, shorten(commit.entry.subject, 80)
    if not commit.hits:
        return PastPlace(entry, subject, commit.untried[0], 1, 1, "changes a file that cannot be parsed", "")
    hit = min(commit.hits, key=lambda hit: is_test_file(hit.path))
    lines = next(file.new_lines for file in commit.files if file.path == hit.path)
    code = "" if hit.trigger.removes else shorten(mask_lines(list(lines), hit.path)[hit.start - 1], 100)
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
    return [ReportSection("Trial", tried), _places_section(trial)]


def trial_report(trial: TriggerTrial) -> Report:
    about = [f"Scope: {', '.join(trial.scope)}", "Nothing was written."]
    sections = [ReportSection("", list(_pattern_items(trial))), _places_section(trial)]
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
        facts.append(f"fires on {count(each.fired, 'commit')}")
        yield ReportItem(f"{write_triggers([Trigger(each.pattern, each.removes)])} {', and '.join(facts)}.")


def _places_section(trial: TriggerTrial) -> ReportSection:
    items = []
    for each in trial.places:
        where = format_location(each.path, each.start, each.end)
        items.append(ReportItem(each.subject, each.commit[:7], [f"{where}: {each.code or each.because}"]))
    newest = f", the newest {len(items)}" if trial.fired > len(items) else ""
    return ReportSection(f"Where it would have fired{newest}", items)

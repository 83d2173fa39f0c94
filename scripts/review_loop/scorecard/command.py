"""`review-loop score`."""

import math
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import msgspec

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.state import write_atomically
from review_loop.core.git.user_files import require_writable, write_user_file
from review_loop.core.models.catalogue import APIS, EFFORTS, PROGRAMS
from review_loop.core.options import formats_option, full_option, policy_option
from review_loop.core.output.formats import render
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.policy.config import ScoreConfig
from review_loop.lessons.own_words import default_person
from review_loop.router.report import route_shown
from review_loop.scorecard import scoring
from review_loop.scorecard.attempts import Attempt, AttemptJournal, last_scorecard, run_reviews
from review_loop.scorecard.choose import ReviewerOptions, matcher_for, reviewer_for
from review_loop.scorecard.document import scorecard_csv
from review_loop.scorecard.matching.corrections import corrections_file, read_corrections, write_corrections
from review_loop.scorecard.report import scorecard_report
from review_loop.scorecard.reviewers.saved import ReviewBatch, read_saved, read_scorecard, with_missing_as_failed

_FILE = click.Path(True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(True, file_okay=False, path_type=Path)
_SHARE = click.FloatRange(0, 1)
_OF_A_MODEL = {"backend", "model", "effort"}
_OF_A_RUN = {"runs", "fresh", "retry_failed"}
_GOES_WITH = {
    "saved": {"saved"},
    "rescore": {"rescore"},
    "command": {"command", "jobs", "timeout", *_OF_A_RUN},
    "prompt": {"reviewer", "prompt_file", "jobs", "timeout", *_OF_A_MODEL, *_OF_A_RUN},
    "panel": {"reviewer", "second", "prompts", *_OF_A_MODEL, *_OF_A_RUN},
}
_LIMITS = {"drop_under": "drop_under", "post_from": "post_from", "precision": "min_precision", "generic": "max_generic"}


@click.command()
@click.argument("golden", type=click.Path(True, path_type=Path))
@click.option("--reviewer", type=click.Choice(("panel", "prompt"), case_sensitive=False), help="Default: the panel.")
@click.option("--command", metavar="COMMAND", help="Score this: it gets the diff on stdin, and prints the review.")
@click.option("--saved", type=click.Path(True, path_type=Path), help="Score reviews that were made earlier.")
@click.option("--prompt-file", type=_FILE, help="Score this one prompt.")
@click.option("--backend", type=click.Choice(APIS + PROGRAMS, case_sensitive=False), help="As for `review`.")
@click.option("--model", metavar="NAME", help="As for `review`.")
@click.option("--effort", type=click.Choice(EFFORTS, case_sensitive=False), help="As for `review`.")
@click.option("--second", metavar="BACKEND[:MODEL]", help="As for `review`.")
@click.option("--prompts", type=_FOLDER, metavar="FOLDER", help="As for `review`.")
@click.option("--runs", type=click.IntRange(1, 100), metavar="NUMBER", help="Reviews of each case. Default: 3.")
@click.option("--jobs", type=click.IntRange(1, 32), metavar="NUMBER", help="Reviews at once. Default: 1.")
@click.option("--timeout", type=click.IntRange(1, 86_400), metavar="SECONDS", help="For one review. Default: 600.")
@click.option("--case", "only", multiple=True, metavar="ID", help="Only this case. Repeatable.")
@click.option("--diffs", type=_FOLDER, metavar="FOLDER", help="Holds ID.diff for each case that has no diff.")
@click.option("--fresh", is_flag=True, help="Do not take up a scoring that was interrupted.")
@click.option("--retry-failed", is_flag=True, help="Keep the last scoring's reviews, and make only those that failed.")
@click.option("--rescore", is_flag=True, help="Grade the last scoring's reviews again, and make no new one.")
@click.option("--judge", metavar="BACKEND[:MODEL]", help="Have a model decide what matches.")
@click.option("--exact", is_flag=True, help="Match only a label's own words, or its phrases.")
@click.option("--matches", is_flag=True, help="Show each label with what matched it, or came nearest.")
@click.option("--match", nargs=2, multiple=True, metavar="LABEL COMMENT", help="Record that they match, and rescore.")
@click.option("--unmatch", nargs=2, multiple=True, metavar="LABEL COMMENT", help="Record that they do not.")
@click.option("--baseline", type=_FILE, help="An earlier scorecard. Exit 1 if the reviewer is worse beyond noise.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Also write the scorecard here.")
@click.option("--drop-under", type=_SHARE, metavar="RECALL", help="Default: the config's, or 0.3.")
@click.option("--post-from", type=_SHARE, metavar="RECALL", help="Default: the config's, or 0.6.")
@click.option("--min-precision", type=_SHARE, metavar="SHARE", help="To post. Default: the config's, or 0.3.")
@click.option("--max-generic", type=click.FloatRange(0, 1e6), metavar="NUMBER", help="To post. Default: 1 a case.")
@policy_option
@formats_option("csv")
@full_option
def score(golden: Path, output: Path | None, form: str, full: bool, **given: Any) -> None:
    """Score a reviewer on the cases in GOLDEN, and say whether to post, suggest or drop what it finds.

    Exits 1 if it is worse than --baseline, 3 if some review failed, and 0 for any verdict.
    """
    kind = _kind(click.get_current_context())
    bench = scoring.load_context(golden, given["only"], given["diffs"], given["policy_ref"])
    limits, earlier = _limits(bench.config.score, given), _baseline(bench, given["baseline"])
    corrections, last = read_corrections(corrections_file(golden)), last_scorecard(bench.state(), golden)
    _check_output(output, golden, given)
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        matcher = matcher_for(bench, given["judge"], given["exact"], stack)
        if kind in ("saved", "rescore"):
            made = read_saved(given["saved"], bench.subjects, bench.whole) if kind == "saved" else _last(last)
            made = made._replace(attempts=with_missing_as_failed(bench.subjects, made.attempts))
        else:
            made = _replayed(bench, kind, given, last, stack)
        person = default_person(bench.repository) if bench.repository else ""
        said = [(ids, name == "match") for name in ("match", "unmatch") for ids in given[name]]
        if new := [scoring.correction(bench, made.attempts, ids, is_match, person) for ids, is_match in said]:
            write_corrections(corrections_file(golden), [*corrections, *new])
            print_note(f"Recorded in {corrections_file(golden)}. Commit it with the golden set.")
        matcher = matcher._replace(corrections=[*corrections, *new])
        card = scoring.score(bench, made.identity, made.attempts, earlier, matcher, limits)
    report = scorecard_report(card, with_matches=given["matches"])._replace(warnings=made.warnings)
    if kind != "rescore":
        write_atomically(last, render(report, "json") + "\n")
    is_worse = bool(card.comparison and card.comparison.is_worse)
    if output and _is_same(output, given["baseline"]) and (is_worse or card.figures.reviewed < 1):
        print_note(f"{output} stays the baseline. To replace it anyway, use --rescore --output, without --baseline.")
    elif output:
        write_user_file(output, render(report, "json") + "\n")
    if kind not in ("saved", "rescore"):
        AttemptJournal(bench.state(), golden, made.identity).clear(given["only"])
    print_report(report, (lambda _: scorecard_csv(card)) if form == "csv" else form, full)
    sys.exit(1 if is_worse else Unfinished.exit_code if card.figures.reviewed < 1 else 0)


def _kind(context: click.Context) -> str:
    values = context.params
    flags = {x.name: x.opts[0] for x in context.command.params if x.name and values[x.name] not in (None, False, ())}
    named = [name for name in ("saved", "rescore", "match", "unmatch", "command", "prompt_file") if name in flags]
    kinds = {"match": "rescore", "unmatch": "rescore", "prompt_file": "prompt"}
    kind: str = kinds.get(named[0], named[0]) if named else values["reviewer"] or "panel"
    clashes = [
        (flags[name], flags[named[0]] if named else f"the {kind}")
        for name in sorted(flags.keys() & set().union(*_GOES_WITH.values()) - _GOES_WITH[kind])
    ]
    clashes += [
        (flags[x], flags[y]) for x, y in (("judge", "exact"), ("fresh", "retry_failed")) if {x, y} <= set(flags)
    ]
    clashes += [("--reviewer panel", "--prompt-file")] * (kind == "prompt" and values["reviewer"] == "panel")
    for one, other in clashes:
        raise Failure(f"{one} does not go with {other}.", "leave one of them out")
    if kind == "command" and not values["command"].strip():
        raise Failure("--command is empty.", "give a command that reads a diff on stdin and prints a review")
    return kind


def _limits(standing: ScoreConfig, given: dict[str, Any]) -> ScoreConfig:
    typed = {name: given[option] for name, option in _LIMITS.items() if given[option] is not None}
    limits = msgspec.structs.replace(standing, **typed)
    if any(map(math.isnan, typed.values())):
        raise Failure("a threshold is not a number.", "write it like 0.6")
    if limits.drop_under > limits.post_from:
        fault = f"the recall to drop under, {limits.drop_under:g}, is above the one to post from, {limits.post_from:g}."
        raise Failure(fault, "give both --drop-under and --post-from")
    return limits


def _baseline(bench: scoring.ScoringContext, file: Path | None) -> list[Attempt] | None:
    if file is None:
        return None
    if attempts := [x for x in scoring.still_valid(bench, read_scorecard(file).attempts) if not x.failure]:
        return attempts
    raise Failure(f"{file} has no finished review of any of these cases.", "write a new baseline with --output")


def _check_output(output: Path | None, golden: Path, given: dict[str, Any]) -> None:
    if not output:
        return
    if any(_is_same(output, each) for each in (golden, corrections_file(golden), given["saved"], given["prompt_file"])):
        raise Failure(f"--output would replace {output}.", "name another file")
    if _is_same(output.parent, golden):
        raise Failure(f"--output is in {golden}, where it would be read as cases.", "name a file outside it")
    require_writable(output)


def _is_same(file: Path, other: Path | None) -> bool:
    return other is not None and file.resolve() == other.resolve()


def _last(file: Path) -> ReviewBatch:
    if not file.exists():
        raise Failure("this golden set has not been scored here yet.", "score it, or give a scorecard with --saved")
    return read_scorecard(file)


def _replayed(
    bench: scoring.ScoringContext, kind: str, given: dict[str, Any], last: Path, stack: ExitStack
) -> ReviewBatch:
    asked = ReviewerOptions._make(given[name] for name in ReviewerOptions._fields)
    reviewer, warnings = reviewer_for(bench, kind, asked, route_shown, stack)
    journal, runs = AttemptJournal(bench.state(), bench.golden, reviewer.identity), given["runs"] or 3
    if given["fresh"]:
        journal.clear(given["only"])
    done = journal.attempts()
    if given["retry_failed"]:
        before = _last(last)
        if before.identity != reviewer.identity:
            raise Failure("the last scoring was of another reviewer.", "leave out --retry-failed")
        done, runs = [*before.attempts, *done], given["runs"] or max(each.run for each in before.attempts)
    try:
        attempts = run_reviews(bench.subjects, reviewer, runs, done, journal, given["jobs"] or 1, print_note)
    except KeyboardInterrupt:
        raise Unfinished("interrupted. The finished reviews are kept.", "run the same command to go on") from None
    return ReviewBatch(reviewer.identity, attempts, warnings)

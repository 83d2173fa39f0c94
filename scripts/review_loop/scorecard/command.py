import math
import signal
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.state import write_atomically
from review_loop.core.git.user_files import require_writable, write_user_file
from review_loop.core.models import catalogue
from review_loop.core.models.interface import ModelChoice
from review_loop.core.models.program import ProgramRunner
from review_loop.core.options import formats_option, full_option, policy_option
from review_loop.core.output.formats import render
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.policy.config import ScoreConfig
from review_loop.core.text import count
from review_loop.lessons.own_words import default_person
from review_loop.panel.members import PanelOptions, check_prompts_folder
from review_loop.scorecard.attempts import Attempt, AttemptJournal, last_scorecard_file, run_reviews
from review_loop.scorecard.baseline import compare
from review_loop.scorecard.context import ScoringContext, load_context
from review_loop.scorecard.document import make_scorecard, scorecard_csv
from review_loop.scorecard.matching import corrections
from review_loop.scorecard.matching.matcher import Matcher, ModelJudge
from review_loop.scorecard.report import scorecard_report
from review_loop.scorecard.reviewers.interface import ScoredReviewer
from review_loop.scorecard.reviewers.panel import PanelReviewer
from review_loop.scorecard.reviewers.prompt import ModelClient, PromptReviewer, read_prompt
from review_loop.scorecard.reviewers.saved import ReviewBatch, read_saved, read_scorecard
from review_loop.scorecard.reviewers.shell import ShellReviewer

_Options = Mapping[str, Any]  # The command's options, by name.
_FILE = click.Path(True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(True, file_okay=False, path_type=Path)
_BACKEND = click.Choice(catalogue.CALLABLE_BACKENDS, case_sensitive=False)
_SHARE = click.FloatRange(0, 1)
_MODEL_OPTIONS = {"backend", "model", "effort"}
_RUN_OPTIONS = {"runs", "fresh", "retry_failed"}
# Where the reviews can come from, and the options that go only with that source.
_OPTIONS_OF_SOURCE = {
    "saved": {"saved"},
    "rescore": {"rescore"},
    "command": {"command", "jobs", "timeout", *_RUN_OPTIONS},
    "prompt": {"reviewer", "prompt_file", "jobs", "timeout", *_MODEL_OPTIONS, *_RUN_OPTIONS},
    "panel": {"reviewer", "second", "prompts", *_MODEL_OPTIONS, *_RUN_OPTIONS},
}
_EXCLUSIVE_OPTIONS = (("judge", "exact"), ("fresh", "retry_failed"))
_SOURCE_OF_OPTION = {
    "saved": "saved", "rescore": "rescore", "match": "rescore", "unmatch": "rescore",
    "command": "command", "prompt_file": "prompt",
}  # fmt: skip


@click.command()
@click.argument("golden", type=click.Path(True, path_type=Path))
@click.option("--reviewer", type=click.Choice(("panel", "prompt"), case_sensitive=False), help="Default: the panel.")
@click.option("--command", metavar="COMMAND", help="Score this: it gets the diff on stdin, and prints the review.")
@click.option("--saved", type=click.Path(True, path_type=Path), help="Score reviews that were made earlier.")
@click.option("--prompt-file", type=_FILE, help="Score this one prompt.")
@click.option("--backend", type=_BACKEND, help="As for `review`.")
@click.option("--model", metavar="NAME", help="As for `review`.")
@click.option("--effort", type=click.Choice(catalogue.EFFORTS, case_sensitive=False), help="As for `review`.")
@click.option("--second", metavar="BACKEND[:MODEL]", help="As for `review`.")
@click.option("--prompts", type=_FOLDER, metavar="FOLDER", help="As for `review`.")
@click.option("--runs", type=click.IntRange(1, 100), metavar="NUMBER", help="Reviews of each case. Default: 3.")
@click.option("--jobs", type=click.IntRange(1, 32), metavar="NUMBER", help="Reviews at once. Default: 1.")
@click.option("--timeout", type=click.IntRange(1, 86_400), metavar="SECONDS", help="For one review. Default: 600.")
@click.option("--case", "case_ids", multiple=True, metavar="ID", help="Only this case. Repeatable.")
@click.option("--diffs", type=_FOLDER, metavar="FOLDER", help="Holds ID.diff for each case that has no diff.")
@click.option("--fresh", is_flag=True, help="Do not resume a scoring that was interrupted.")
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
def score(golden: Path, output: Path | None, form: str, full: bool, **options: Any) -> None:
    """Score a reviewer on the cases in GOLDEN, and say whether to post, suggest or drop what it finds.

    Exits 1 if it is worse than --baseline, 3 if some review failed, and 0 for any verdict.
    """
    source = _review_source(click.get_current_context())
    context = load_context(golden, options["case_ids"], options["diffs"], options["policy_ref"])
    limits, baseline = _thresholds(context.config.score, options), _read_baseline_attempts(context, options["baseline"])
    recorded = corrections.read(corrections.file_for(golden))
    last_file = last_scorecard_file(context.state_folder(), golden)
    if output:
        _check_output(output, golden, options)
    with ExitStack() as stack:
        # SIGTERM acts like Ctrl-C until the block ends.
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        matcher = _choose_matcher(context, options, stack)
        if source == "saved":
            batch = read_saved(options["saved"], context.inputs, context.all_cases).completed(context.inputs)
        elif source == "rescore":
            batch = _read_last_scorecard(last_file).completed(context.inputs)
        else:
            batch = _run_reviewer(context, source, options, last_file, stack)
        if options["match"] or options["unmatch"]:
            cases, person = context.cases.values(), default_person(context.repository) if context.repository else ""
            for typed, is_match in ((options["match"], True), (options["unmatch"], False)):
                recorded += [corrections.make(cases, batch.attempts, ids, is_match, person) for ids in typed]
            corrections.write(corrections.file_for(golden), recorded)
            print_note(f"Recorded in {corrections.file_for(golden)}. Commit it with the golden set.")
        matcher = matcher._replace(corrections=recorded)
        reviews = context.grade(batch.attempts, matcher)
        comparison = compare(context.grade(baseline, matcher), reviews) if baseline else None
    card = make_scorecard(context, reviews, batch.identity, matcher.name, limits, comparison)
    report = scorecard_report(card, reviews, context, with_matches=options["matches"])._replace(warnings=batch.warnings)
    if source != "rescore":
        write_atomically(last_file, render(report, "json") + "\n")
    is_worse = bool(comparison and comparison.worse)
    if output and _is_same_file(output, options["baseline"]) and (is_worse or not card.complete):
        print_note(f"{output} stays the baseline. To replace it anyway, use --rescore --output, without --baseline.")
    elif output:
        write_user_file(output, render(report, "json") + "\n")
    if source not in ("saved", "rescore"):
        AttemptJournal(context.state_folder(), golden, batch.identity).clear(options["case_ids"])
    print_report(report, (lambda _: scorecard_csv(reviews)) if form == "csv" else form, full)
    sys.exit(1 if is_worse else 0 if card.complete else Unfinished.exit_code)


def _review_source(click_context: click.Context) -> str:
    """Return a key of `_OPTIONS_OF_SOURCE`, and refuse options that conflict."""
    options, parameters = click_context.params, click_context.command.params
    flags = {p.name: p.opts[0] for p in parameters if p.name and options[p.name] not in (None, False, ())}
    source_option = next((name for name in _SOURCE_OF_OPTION if name in flags), None)
    source: str = _SOURCE_OF_OPTION[source_option] if source_option else options["reviewer"] or "panel"
    misplaced = flags.keys() & set().union(*_OPTIONS_OF_SOURCE.values()) - _OPTIONS_OF_SOURCE[source]
    clashes = [(flags[name], flags[source_option] if source_option else f"the {source}") for name in sorted(misplaced)]
    clashes += [(flags[one], flags[other]) for one, other in _EXCLUSIVE_OPTIONS if one in flags and other in flags]
    if source == "prompt" and options["reviewer"] == "panel":
        clashes.append(("--reviewer panel", "--prompt-file"))
    if clashes:
        raise Failure("{} does not go with {}.".format(*clashes[0]), "leave one of them out")
    if source == "command" and not options["command"].strip():
        raise Failure("--command is empty.", "give a command that reads a diff on stdin and prints a review")
    return source


def _thresholds(configured: ScoreConfig, options: _Options) -> ScoreConfig:
    given = {"drop_under": options["drop_under"], "post_from": options["post_from"]}
    given |= {"precision": options["min_precision"], "generic": options["max_generic"]}
    overrides = {field: value for field, value in given.items() if value is not None}
    if any(map(math.isnan, overrides.values())):
        raise Failure("a threshold is not a number.", "write it like 0.6")
    limits = replace(configured, **overrides)
    if limits.drop_under > limits.post_from:
        error = f"the recall to drop under, {limits.drop_under:g}, is above the one to post from, {limits.post_from:g}."
        raise Failure(error, "give both --drop-under and --post-from")
    return limits


def _read_baseline_attempts(context: ScoringContext, file: Path | None) -> list[Attempt] | None:
    """Return the baseline's finished reviews, except those of cases that have since been edited or removed."""
    if file is None:
        return None
    saved, keys = read_scorecard(file).attempts, {case.id: case.key for case in context.inputs}
    if attempts := [attempt for attempt in saved if keys.get(attempt.case) == attempt.key and not attempt.failure]:
        return attempts
    raise Failure(f"{file} has no finished review of any of these cases.", "write a new baseline with --output")


def _read_last_scorecard(file: Path) -> ReviewBatch:
    if not file.exists():
        raise Failure("this golden set has not been scored here yet.", "score it, or give a scorecard with --saved")
    return read_scorecard(file)


def _check_output(output: Path, golden: Path, options: _Options) -> None:
    inputs = golden, corrections.file_for(golden), options["saved"], options["prompt_file"]
    if any(_is_same_file(output, file) for file in inputs):
        raise Failure(f"--output would replace {output}.", "name another file")
    if _is_same_file(output.parent, golden):
        raise Failure(f"--output is in {golden}, where it would be read as cases.", "name a file outside it")
    require_writable(output)


def _is_same_file(file: Path, other: Path | None) -> bool:
    return other is not None and file.resolve() == other.resolve()


def _run_reviewer(context: ScoringContext, source: str, options: _Options, last: Path, stack: ExitStack) -> ReviewBatch:
    reviewer, warnings = _choose_reviewer(context, source, options, stack)
    journal = AttemptJournal(context.state_folder(), context.golden, reviewer.identity)
    if options["fresh"]:
        journal.clear(options["case_ids"])
    earlier, runs = journal.attempts(), options["runs"] or 3
    if options["retry_failed"]:
        previous = _read_last_scorecard(last)
        if previous.identity != reviewer.identity:
            raise Failure("the last scoring was of another reviewer.", "leave out --retry-failed")
        earlier, runs = [*previous.attempts, *earlier], options["runs"] or max(each.run for each in previous.attempts)
    try:
        attempts = run_reviews(context.inputs, reviewer, earlier, journal, runs=runs, jobs=options["jobs"] or 1)
    except KeyboardInterrupt:
        raise Unfinished("interrupted. The finished reviews are kept.", "run the same command to go on") from None
    return ReviewBatch(reviewer.identity, attempts, warnings)


def _choose_reviewer(
    context: ScoringContext, source: str, options: _Options, stack: ExitStack
) -> tuple[ScoredReviewer, list[str]]:
    """Return the reviewer and any warnings. Missing set-up fails here, before any paid request."""
    without_diff = [case for case in context.inputs if case.why_no_diff]
    if source == "command":
        runner = stack.enter_context(closing(ProgramRunner(options["timeout"] or 600)))
        url_only = sum(bool(case.url) for case in without_diff)
        warning = f"the diff of {count(url_only, 'case')} is not here, so the command got only REVIEW_LOOP_URL."
        return ShellReviewer(options["command"], runner), [f"{warning} See --diffs."] if url_only else []
    if len(without_diff) == len(context.inputs):
        first = without_diff[0]
        raise Failure(f'no case can be reviewed. For "{first.id}", {first.why_no_diff}.', "or use --saved")
    configured = context.config.review.backend if source == "panel" else None
    if not (backend := options["backend"] or configured or catalogue.default_backend()):
        fix = "set MODEL_BASE_URL, MODEL_API_KEY and REVIEW_MODEL; or give --backend, --command or --saved"
        raise Unfinished("no model is set up, so nothing was scored.", fix)
    if source == "prompt":
        prompt, choice = read_prompt(options["prompt_file"]), ModelChoice(backend, options["model"], options["effort"])
        return PromptReviewer(_connect(context, choice, options["timeout"], stack), prompt), []
    if context.policy:
        context.policy.require_whole()
    warnings = check_prompts_folder(options["prompts"]) if options["prompts"] else []
    panel = PanelOptions(backend, **{name: options[name] for name in ("model", "effort", "second", "prompts")})
    return PanelReviewer(panel, context.policy, context.root), warnings


def _choose_matcher(context: ScoringContext, options: _Options, stack: ExitStack) -> Matcher:
    if options["judge"] is None:
        return Matcher("exact phrases", is_exact=True) if options["exact"] else Matcher()
    client = _connect(context, catalogue.parse_model_option("--judge", options["judge"]), None, stack)
    judge = ModelJudge(client, context.state_folder() / "judged")
    return Matcher(f"judged by {client.choice.model or client.choice.backend}", judge=judge)


def _connect(context: ScoringContext, choice: ModelChoice, timeout: int | None, stack: ExitStack) -> ModelClient:
    config, name = context.config.review, (choice.model or "").strip() or "standard"
    choice = choice._replace(model=catalogue.resolve_model(choice.backend, name, config.models))
    return stack.enter_context(closing(ModelClient(choice, timeout or config.timeout, config.prices, context.root)))

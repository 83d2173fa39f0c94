"""The reviewer and the matcher that were asked for. Whatever is missing is raised before anything is paid for."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.models.catalogue import APIS, PROGRAMS, SIZES, default_backend, model_of_size
from review_loop.core.models.interface import ModelChoice
from review_loop.core.text import count
from review_loop.panel.members import PanelOptions
from review_loop.panel.prompts import check_prompts_folder
from review_loop.scorecard.matching.judge import ModelJudge
from review_loop.scorecard.matching.matcher import Matcher
from review_loop.scorecard.model_client import ModelClient
from review_loop.scorecard.reviewers import ScoredReviewer
from review_loop.scorecard.reviewers.panel import PanelReviewer, Show
from review_loop.scorecard.reviewers.prompt import PromptReviewer, read_prompt
from review_loop.scorecard.reviewers.shell import ShellReviewer
from review_loop.scorecard.scoring import ScoringContext

_TIMEOUT = 600  # Seconds.


class ReviewerOptions(NamedTuple):
    command: str | None
    prompt_file: Path | None
    backend: str | None
    model: str | None
    effort: str | None
    second: str | None
    prompts: Path | None
    timeout: int | None


def reviewer_for(
    bench: ScoringContext, kind: str, asked: ReviewerOptions, show: Show, stack: ExitStack
) -> tuple[ScoredReviewer, list[str]]:
    """With warnings. `stack` closes it."""
    lacking = [each for each in bench.subjects if each.lack]
    if asked.command:
        bare = sum(bool(each.url) for each in lacking)
        warning = (
            f"the diff of {count(bare, 'case')} is not here, so the command got only REVIEW_LOOP_URL. See --diffs."
        )
        return stack.enter_context(closing(ShellReviewer(asked.command, asked.timeout or _TIMEOUT))), [warning] * bool(
            bare
        )
    if len(lacking) == len(bench.subjects):
        raise Failure(f'no case can be reviewed. For "{lacking[0].id}", {lacking[0].lack}.', "or use --saved")
    configured = bench.config.review.backend if kind == "panel" else None
    if not (backend := asked.backend or configured or default_backend()):
        fix = "set MODEL_BASE_URL, MODEL_API_KEY and REVIEW_MODEL; or give --backend, --command or --saved"
        raise Unfinished("no model is set up, so nothing was scored.", fix)
    if kind == "prompt":
        prompt = read_prompt(asked.prompt_file)
        return PromptReviewer(
            _asker(bench, ModelChoice(backend, asked.model, asked.effort), asked.timeout, stack), prompt
        ), []
    if bench.policy:
        bench.policy.require_whole()
    warnings = check_prompts_folder(asked.prompts) if asked.prompts else []
    wishes = PanelOptions(backend, asked.model, asked.effort, asked.second, asked.prompts)
    return PanelReviewer(wishes, bench.policy, bench.root, show), warnings


def matcher_for(bench: ScoringContext, judge: str | None, is_exact: bool, stack: ExitStack) -> Matcher:
    if judge is None:
        return Matcher("exact phrases", is_exact=True) if is_exact else Matcher()
    backend, _, model = judge.partition(":")
    if backend.lower() not in (*APIS, *PROGRAMS):
        fix = f"give BACKEND or BACKEND:MODEL, with {', '.join(APIS + PROGRAMS)}"
        raise Failure(f"--judge cannot be {judge!r}.", fix)
    asker = _asker(bench, ModelChoice(backend.lower(), model), None, stack)
    return Matcher(f"judged by {asker.choice.model or backend}", judge=ModelJudge(asker, bench.state() / "judged"))


def _asker(bench: ScoringContext, choice: ModelChoice, timeout: int | None, stack: ExitStack) -> ModelClient:
    config, model = bench.config.review, (choice.model or "").strip() or "standard"
    named = model_of_size(choice.backend, model, config.models.get(choice.backend, {})) if model in SIZES else model
    asker = ModelClient(choice._replace(model=named), timeout or config.timeout, config.prices, bench.root)
    return stack.enter_context(closing(asker))

"""The workflows for GitHub Actions: two that run the bot, and one that scores the reviewer."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.process import run_git
from review_loop.core.git.repository import Repository
from review_loop.core.resources import pack_folder

ACTION_PLACEHOLDER = "YOUR_ORG/review-loop@COMMIT"
SCORE_WORKFLOW = "review-loop-score.yml"
GOLDEN_FILE = "review-golden.json"  # The set that the score workflow reads.
_BOT_WORKFLOW = "review-loop.yml"
_SIGNAL_WORKFLOW = "review-loop-signal.yml"
_FOLDER = ".github/workflows"
_ACTION = re.compile(r"(?a)[\w.-]+/[\w./-]+@[\w./-]+")
_ACTION_IN_WORKFLOW = re.compile(r"""(?a)uses: *["']?([\w.-]+/[\w./-]+@[\w./-]+).*\n\s*with:\s+lane:""")
_OTHER_FORGE = re.compile(r"(?i)^(?:\w+://)?[^/:]*(?:gitlab|bitbucket|codeberg|gitea|forgejo|azure\.com|sr\.ht)")
# Two expressions that both of the bot's jobs use. Their indentation is that of the template.
_IS_BOT_EVENT = """\
(github.event_name != 'workflow_run' || github.event.workflow_run.event == 'merge_group'
      || startsWith(github.event.workflow_run.event, 'pull_request'))
      && (github.event_name != 'issue_comment' || github.event.issue.pull_request
      && github.event.comment.user.type != 'Bot' && !startsWith(github.event.comment.body, '<!-- review-loop:')
      && (contains(github.event.comment.body, '/lesson')
      || contains(github.event.comment.body, '/miss') || contains(github.event.comment.body, '/review')))"""
_PULL_REQUEST = """\
github.event.workflow_run.event != 'merge_group' && github.event.workflow_run.display_title
        || (github.event.issue.number || inputs.pull_request)
        && format('Pull request {0}', github.event.issue.number || inputs.pull_request)
       """


class WorkflowOptions(NamedTuple):
    github: bool | None  # Whether to write the bot's workflows. None means yes, unless this is on another forge.
    action: str | None
    score: bool


def workflow_names(repository: Repository, paths: Collection[str], options: WorkflowOptions) -> list[str]:
    with_bot = options.github
    if with_bot is None:
        with_bot = bool(options.action) or not _is_on_another_forge(repository, paths)
    names = [_SIGNAL_WORKFLOW, _BOT_WORKFLOW] if with_bot else []
    # Scoring spends money, so it is never a default. An existing workflow may still need the action's name.
    if options.score or (options.action and f"{_FOLDER}/{SCORE_WORKFLOW}" in paths):
        names.append(SCORE_WORKFLOW)
    return names


def render_workflows(names: list[str], action: str, branch: str, *, names_policy_ref: bool) -> dict[str, str]:
    """Return each workflow's text by its path. Set `names_policy_ref` if `branch` may not be the default branch."""
    values = {
        "ACTION": action,
        "BRANCH": json.dumps(branch),
        "POLICY_REF": f"\n          policy-ref: {json.dumps(branch)}" if names_policy_ref else "",
        "IS_BOT_EVENT": _IS_BOT_EVENT,
        "PULL_REQUEST": _PULL_REQUEST,
    }
    templates = {name: (Path(__file__).with_name("workflow_templates") / name).read_text("utf-8") for name in names}
    return {f"{_FOLDER}/{name}": re.sub(r"__(\w+?)__", lambda m: values[m[1]], templates[name]) for name in names}


def action_name(option: str | None, root: Path) -> str:
    """Return --action, or the action that the bot already uses, or the GitHub commit that this copy was cloned from."""
    if option is not None:
        if not _ACTION.fullmatch(option.strip()):
            raise Failure(f"{option!r} does not name an action.", "give --action as OWNER/REPOSITORY@COMMIT")
        return option.strip()
    file = root / _FOLDER / _BOT_WORKFLOW
    in_use = _ACTION_IN_WORKFLOW.search(file.read_text(encoding="utf-8", errors="replace")) if file.is_file() else None
    if in_use and in_use[1] != ACTION_PLACEHOLDER:
        return in_use[1]
    if not pack_folder(".git").exists():
        return ACTION_PLACEHOLDER
    url = run_git(pack_folder(""), "config", "remote.origin.url").text
    source = re.search(r"github[\w.-]*[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    return f"{source[1]}@{run_git(pack_folder(''), 'rev-parse', 'HEAD').text}" if source else ACTION_PLACEHOLDER


def _is_on_another_forge(repository: Repository, paths: Collection[str]) -> bool:
    urls = [url for key, url in repository.config.items() if re.fullmatch(r"remote\..*\.url", key)]
    if any("github" in url.lower() for url in urls):
        return False
    return ".gitlab-ci.yml" in paths or any(map(_OTHER_FORGE.match, urls))

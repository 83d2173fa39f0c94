"""The workflows for GitHub Actions: two that run the bot, and one that scores the reviewer."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.git.process import run_git
from review_loop.core.git.repository import Repository
from review_loop.core.resources import pack_folder

NO_ACTION = "YOUR_ORG/review-loop@COMMIT"
FOLDER = ".github/workflows"
BOT, SCORE = ("review-loop-signal.yml", "review-loop.yml"), "review-loop-score.yml"
GOLDEN_FILE = "review-golden.json"  # As that workflow has it.
_ACTION = re.compile(r"(?a)[\w.-]+/[\w./-]+@[\w./-]+")
_USED = re.compile(r"""(?a)uses: *["']?([\w.-]+/[\w./-]+@[\w./-]+).*\n\s*with:\s+lane:""")
_OTHER_FORGE = re.compile(r"(?i)^(?:\w+://)?[^/:]*(?:gitlab|bitbucket|codeberg|gitea|forgejo|azure\.com|sr\.ht)")
_IS_OURS = """\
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


def is_on_another_forge(repository: Repository, paths: Collection[str]) -> bool:
    urls = [url for key, url in repository.config.items() if re.fullmatch(r"remote\..*\.url", key)]
    if any("github" in url.lower() for url in urls):
        return False
    return ".gitlab-ci.yml" in paths or any(map(_OTHER_FORGE.match, urls))


def action_name(typed: str | None, root: Path) -> str:
    """By default, the one that the bot's workflow uses, or else the commit on GitHub that this copy was cloned from."""
    if typed is not None:
        if not _ACTION.fullmatch(typed.strip()):
            raise Failure(f"{typed!r} does not name an action.", "give --action as OWNER/REPOSITORY@COMMIT")
        return typed.strip()
    file = root / FOLDER / BOT[1]
    used = _USED.search(file.read_text(encoding="utf-8", errors="replace")) if file.is_file() else None
    if used and used[1] != NO_ACTION:
        return used[1]
    if not pack_folder(".git").exists():
        return NO_ACTION
    url = run_git(pack_folder(""), "config", "remote.origin.url").text
    source = re.search(r"github[\w.-]*[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    return f"{source[1]}@{run_git(pack_folder(''), 'rev-parse', 'HEAD').text}" if source else NO_ACTION


def workflows(names: Iterable[str], action: str, branch: str, *, is_chosen: bool) -> dict[str, str]:
    """`is_chosen` says that the protected branch was named, and so may not be the default one."""
    blanks = {
        "ACTION": action,
        "BRANCH": json.dumps(branch),
        "POLICY_REF": f"\n          policy-ref: {json.dumps(branch)}" * is_chosen,
        "IS_OURS": _IS_OURS,
        "PULL_REQUEST": _PULL_REQUEST,
    }
    return {
        f"{FOLDER}/{file.name}": re.sub(r"__(\w+?)__", lambda x: blanks[x[1]], file.read_text(encoding="utf-8"))
        for file in map(Path(__file__).with_name("workflow_templates").joinpath, names)
    }

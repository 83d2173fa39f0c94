"""Draft cases from merged pull requests: from GitHub, with comments as proposed labels, or else from git history."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from msgspec.structs import replace

from review_loop.bot.comments import comment_location, parse_slash_command
from review_loop.bot.markers import has_marker
from review_loop.bot.repository import login_of
from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.log import is_ancestor, log, since_options
from review_loop.core.git.remote import is_missing_ref
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import GitHubApi, Json, RefusedError, TransientError, is_bot
from review_loop.core.github.remote import GitHubRemote, github_remote
from review_loop.core.languages.roles import Role, is_generated, role_of
from review_loop.core.policy.branch import main_remote
from review_loop.core.policy.config import Config, account_key
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase

_PULL_NUMBER = re.compile(r"\AMerge pull request #(\d+)|\A[^\n]*\(#(\d+)\)\s*(?:\n|\Z)|\nSee merge request \S*!(\d+)")
_FETCH_ARGUMENTS = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
_HIDDEN_TEXT_AND_IMAGES = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<details.*?(?:</details>|\Z)|!\[[^\]]*\]\([^)]*\)")
_NIT = re.compile(r"(?i)\W*(?:(?:small|tiny|minor) )?(?:nit(?:pick)?|typo)\b")


def from_pulls(collector: CaseCollector) -> None:
    remote = main_remote(collector.refs)
    github = github_remote(collector.refs.repository.config[f"remote.{remote}.url"]) if remote else None
    # A case from GitHub is named `pull-NUMBER-COMMIT`, and one from git's history `pull-NUMBER`.
    seen = {case_id.rpartition("-")[0] for case_id in collector.known_ids}
    if remote and github and github.token:
        _from_github(collector, remote, github, seen)
        return
    fix = f" For those, on GitHub, {github.fix}." if github else ""
    reason = "there is no token for GitHub" if github else "no remote is on GitHub"
    collector.warnings.append(f"{reason}, so pull requests come from git's history, without their comments.{fix}")
    _from_history(collector, github.url if github and "github" in github.url else None, seen | set(collector.known_ids))


def _from_history(collector: CaseCollector, repository_url: str | None, seen: set[str]) -> None:
    refs = collector.refs
    for entry in log(refs.repository, "--first-parent", *since_options(collector.since), collector.policy.ref.commit):
        if collector.is_full:
            return
        match = _PULL_NUMBER.search(entry.message)
        number = match and match[match.lastindex or 0]
        if not number or (case_id := f"pull-{number}") in seen:
            continue
        seen.add(case_id)
        head = entry.parents[1] if len(entry.parents) > 1 else entry.commit  # A squashed branch is the commit itself.
        base = refs.merge_base(entry.parents[0], head) if entry.parents else None
        with collector.skip_if_unsuitable(case_id):
            change = collector.change_between(collector.find_commit(base), collector.find_commit(head))
            url = repository_url and f"{repository_url}/pull/{number}"
            collector.add(_draft_case(collector, case_id, change, url, has_labels=False), {})


def _from_github(collector: CaseCollector, remote: str, github: GitHubRemote, seen: set[str]) -> None:
    api, since = GitHubApi(github.api_url, lambda: github.token), str(collector.since or "")
    try:
        pulls = api.pages(f"{github.path}/pulls", state="closed", sort="updated", direction="desc")
        for pull in takewhile(lambda pull: pull["updated_at"] >= since, pulls):
            if pull["merged_at"] and pull["merged_at"] >= since and f"pull-{pull['number']}" not in seen:
                _collect_pull(collector, remote, pull, api.pages(f"{github.path}/pulls/{pull['number']}/comments"))
            if collector.is_full:
                return
    except RefusedError as error:
        raise Failure(error.fault, f"check the token, or {github.fix}") from None
    except TransientError as error:
        raise Unfinished(error.fault, "run it again later; it goes on from what it has") from None


def _collect_pull(collector: CaseCollector, remote: str, pull: Json, comments: Iterable[Json]) -> None:
    """Make one case for each commit that drew comments, since the final commit already has the fixes."""
    name, labels_by_commit = f"pull-{pull['number']}", defaultdict[str, dict[str, Label]](dict)
    for comment in comments:
        if label := _proposed_label(comment, pull, collector.policy.config):
            labels_by_commit[comment_location(comment).commit][label.source] = label
    if not labels_by_commit and name in collector.known_ids:  # Already collected from git history; nothing to add.
        return
    found = []
    for commit, labels in (labels_by_commit or {pull["head"]["sha"]: {}}).items():
        with collector.skip_if_unsuitable(case_id := f"{name}-{commit[:7]}"):
            change = _pull_change(collector, remote, pull, commit)
            found.append((_draft_case(collector, case_id, change, pull["html_url"], has_labels=bool(labels)), labels))
    for case, labels in found:  # All or none, since a pull request with a case in the set is not fetched again.
        collector.add(case, labels)


def _draft_case(collector: CaseCollector, name: str, change: Change, url: str | None, has_labels: bool) -> GoldenCase:
    has_code = any(role_of(file) is Role.CODE and not is_generated(file, frozenset()) for file in change.files)
    if not has_labels and not has_code:
        raise UnsuitableCase("it changes no code")
    return replace(collector.make_case(name, change), url=url, draft=True)


def _proposed_label(comment: Json, pull: Json, config: Config) -> Label | None:
    login, text = login_of(comment), _HIDDEN_TEXT_AND_IMAGES.sub("", comment["body"]).strip()
    is_discussion = comment.get("in_reply_to_id") or has_marker(comment) or parse_slash_command(comment["body"])
    if is_discussion or (login and login == login_of(pull)) or not re.search(r"\w", text):
        return None
    agents = {account_key(config.people.handle(name)) for name in config.agents}
    kind = AuthorKind.MODEL if is_bot(comment) or account_key(login) in agents else AuthorKind.PERSON
    author, location = LabelAuthor(kind, f"@{login}") if login else LabelAuthor(), comment_location(comment)
    severity = "nitpick" if _NIT.match(text) else "improvement"
    start, end = location.start or None, location.end or None
    return Label(text, severity, by=author, path=location.path, start=start, end=end, source=comment["html_url"])


def _pull_change(collector: CaseCollector, remote: str, pull: Json, commit: str) -> Change:
    """Return the PR's change at `commit`. Prefer the merge's first parent as the base: `base.sha` may be outdated."""
    refs, head = collector.refs, _fetch_commit(collector, remote, commit, f"refs/pull/{pull['number']}/head")
    merge = pull.get("merge_commit_sha")
    target = refs.find(f"{_fetch_commit(collector, remote, merge).commit}^") if merge else None
    if not target or merge == pull["head"]["sha"] or is_ancestor(refs.repository, commit, target):
        target = _fetch_commit(collector, remote, pull["base"]["sha"]).commit
    return collector.change_between(collector.find_commit(refs.merge_base(target, commit)), head)


def _fetch_commit(collector: CaseCollector, remote: str, commit: str, *remote_refs: str) -> Commit:
    """Fetch by `remote_refs`, then by id, in case a force-push orphaned the commit. Creates no local ref."""
    repository = collector.refs.repository
    for source in (*remote_refs, commit) if re.fullmatch(r"[0-9a-f]{40,64}", commit) else ():
        if repository.info(f"{commit}^{{commit}}"):
            break
        fetched = repository.attempt(*_FETCH_ARGUMENTS, "--", remote, source)
        if fetched.status and not is_missing_ref(fetched):
            fix = f"run this again where `git fetch {remote}` works"
            raise Unfinished(f"the commit {commit[:10]} could not be fetched: {fetched.error_message}", fix)
    return collector.find_commit(commit)

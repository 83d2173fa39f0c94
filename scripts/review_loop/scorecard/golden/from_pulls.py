"""Merged pull requests, as drafts for a person to label.

Merged pull requests as GitHub has them, with what their reviewers said as proposed labels.

A pull request as a case that waits for a person's labels.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from review_loop.bot.comments import comment_location, parse_slash_command
from review_loop.bot.markers import has_marker
from review_loop.bot.repository import login_of
from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.log import LogEntry, is_ancestor, log, since_options
from review_loop.core.git.remote import is_missing_ref
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import GitHubApi, Json, RefusedError, TransientError, is_bot
from review_loop.core.github.remote import GitHubRemote, github_remote
from review_loop.core.languages.roles import Role, is_generated, role_of
from review_loop.core.policy.branch import main_remote
from review_loop.core.policy.config import Config
from review_loop.core.policy.people import account_key
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase


def _draft_case(harvest: CaseCollector, name: str, change: Change, labels: Mapping[str, Label]) -> GoldenCase:
    if not labels and not any(role_of(x) is Role.CODE and not is_generated(x, frozenset()) for x in change.files):
        raise UnsuitableCase("it changes no code")
    return harvest.case(name, change)._replace(draft=True)


_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
_ASIDES = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<details.*?(?:</details>|\Z)|!\[[^\]]*\]\([^)]*\)")
_NIT = re.compile(r"(?i)\W*(?:(?:small|tiny|minor) )?(?:nit(?:pick)?|typo)\b")


def from_github(harvest: CaseCollector, remote: str, home: GitHubRemote) -> None:
    api, taken = GitHubApi(home.api_url, lambda: home.token), {each.rpartition("-")[0] for each in harvest.known}
    try:
        for pull in _merged_pulls(
            api.pages(f"{home.path}/pulls", state="closed", sort="updated", direction="desc"), harvest
        ):
            if f"pull-{pull['number']}" not in taken:
                _take(harvest, remote, pull, api.pages(f"{home.path}/pulls/{pull['number']}/comments"))
            if harvest.is_full:
                return
    except RefusedError as refusal:
        raise Failure(refusal.fault, f"check the token, or {home.fix}") from None
    except TransientError as passing:
        raise Unfinished(passing.fault, "run it again later; it goes on from what it has") from None


def _merged_pulls(pulls: Iterable[Json], harvest: CaseCollector) -> Iterator[Json]:
    since = str(harvest.since or "")
    for pull in pulls:
        if pull["updated_at"] < since:
            return
        if pull["merged_at"] and pull["merged_at"] >= since:
            yield pull


def _take(harvest: CaseCollector, remote: str, pull: Json, comments: Iterable[Json]) -> None:
    """One case for each commit that drew comments, since a later one has the fixes."""
    name, by_commit = f"pull-{pull['number']}", defaultdict[str, dict[str, Label]](dict)
    for comment in comments:
        if label := _proposed(comment, pull, harvest.policy.config):
            by_commit[comment_location(comment).commit][label.source] = label
    if not by_commit and name in harvest.known:  # From git's history, which had as much to give.
        return
    found = []
    for commit, labels in (by_commit or {pull["head"]["sha"]: {}}).items():
        try:
            case = _draft_case(harvest, f"{name}-{commit[:7]}", _change(harvest, remote, pull, commit), labels)
            found.append((case._replace(url=pull["html_url"]), labels))
        except UnsuitableCase as why:
            harvest.skip(f"{name}-{commit[:7]}", why)
    for case, labels in found:  # All or none, since one that is in the set is not asked about again.
        harvest.add(case, labels)


def _proposed(comment: Json, pull: Json, config: Config) -> Label | None:
    login, text = login_of(comment), _ASIDES.sub("", comment["body"]).strip()
    is_aside = comment.get("in_reply_to_id") or has_marker(comment) or parse_slash_command(comment["body"])
    if is_aside or (login and login == login_of(pull)) or not re.search(r"\w", text):
        return None
    is_agent = is_bot(comment) or account_key(login) in {account_key(config.people.handle(x)) for x in config.agents}
    by = LabelAuthor(AuthorKind.MODEL if is_agent else AuthorKind.PERSON, f"@{login}") if login else LabelAuthor()
    severity, (_, path, start, end) = "nitpick" if _NIT.match(text) else "improvement", comment_location(comment)
    return Label(text, severity, by, path, start or None, end or None, source=comment["html_url"])


def _change(harvest: CaseCollector, remote: str, pull: Json, commit: str) -> Change:
    """`base.sha` may be older than what the branch took in later, so it serves only where no merge says more."""
    repository, head = harvest.refs.repository, _fetched(harvest, remote, commit, f"refs/pull/{pull['number']}/head")
    merge = pull.get("merge_commit_sha")
    target = harvest.refs.find(f"{_fetched(harvest, remote, merge).commit}^") if merge else None
    if not target or merge == pull["head"]["sha"] or is_ancestor(repository, commit, target):
        target = _fetched(harvest, remote, pull["base"]["sha"]).commit
    return harvest.change(harvest.commit(harvest.refs.merge_base(target, commit)), head)


def _fetched(harvest: CaseCollector, remote: str, commit: str, *refs: str) -> Commit:
    """It makes no ref. One that a force-push left behind is asked for by its id."""
    repository = harvest.refs.repository
    for source in (*refs, commit) if re.fullmatch(r"[0-9a-f]{40,64}", commit) else ():
        if repository.info(f"{commit}^{{commit}}"):
            break
        fetched = repository.attempt(*_FETCH, "--", remote, source)
        if fetched.status and not is_missing_ref(fetched):
            fix = f"run this again where `git fetch {remote}` works"
            raise Unfinished(f"the commit {commit[:10]} could not be fetched: {fetched.complaint}", fix)
    return harvest.commit(commit)


_MERGED = re.compile(r"\AMerge pull request #(\d+)|\A[^\n]*\(#(\d+)\)\s*(?:\n|\Z)|\nSee merge request \S*!(\d+)")


def from_pulls(harvest: CaseCollector) -> None:
    refs = harvest.refs
    remote = main_remote(refs)
    home = github_remote(refs.repository.config[f"remote.{remote}.url"]) if remote else None
    if remote and home and home.token:
        from_github(harvest, remote, home)
        return
    fix = f" For those, on GitHub, {home.fix}." if home else ""
    lack = "there is no token for GitHub" if home else "no remote is on GitHub"
    harvest.warnings.append(f"{lack}, so pull requests come from git's history, without their comments.{fix}")
    _from_history(harvest, home.url if home and "github" in home.url else None)


def _from_history(harvest: CaseCollector, url: str | None) -> None:
    taken = {each.rpartition("-")[0] for each in harvest.known} | set(harvest.known)
    for past in log(
        harvest.refs.repository, "--first-parent", *since_options(harvest.since), harvest.policy.ref.commit
    ):
        if harvest.is_full:
            return
        if not (said := _MERGED.search(past.message)) or (name := f"pull-{said[said.lastindex or 0]}") in taken:
            continue
        taken.add(name)
        try:
            case = _draft_case(harvest, name, _merged_change(harvest, past), {})
            harvest.add(case._replace(url=url and f"{url}/pull/{name.removeprefix('pull-')}"), {})
        except UnsuitableCase as why:
            harvest.skip(name, why)


def _merged_change(harvest: CaseCollector, past: LogEntry) -> Change:
    """What the branch added. Once it is squashed, that is the commit itself."""
    head = past.parents[1] if len(past.parents) > 1 else past.commit
    base = harvest.refs.merge_base(past.parents[0], head) if past.parents else None
    return harvest.change(harvest.commit(base), harvest.commit(head))

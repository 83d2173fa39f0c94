"""What the hub remembers, and the actions that change it, whether a test or a request asks for them."""

import functools
import itertools
import secrets
import threading
import time
from dataclasses import dataclass, field

from hub_git import NOTHING, Bare

from repos import Repo

OWNER, NAME = "acme", "shop"
ACTIONS, APP = "github-actions[bot]", "review-loop[bot]"


def locked(method):
    @functools.wraps(method)
    def holding(self, *arguments, **options):
        with self.lock:
            return method(self, *arguments, **options)

    return holding


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def same(one, other):
    return one.lower() == other.lower()


def spelling(name, names):
    """The name as `names` spells it, or None."""
    return next((known for known in names if same(known, name)), None)


@dataclass(frozen=True)
class Caller:
    login: str
    read_only: bool = False


@dataclass(kw_only=True)
class Issue:
    id: int
    number: int
    by: str
    title: str
    body: str | None
    created_at: str
    updated_at: str
    state: str = "open"
    state_reason: str | None = None
    closed_at: str | None = None
    closed_by: str | None = None
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)


@dataclass(kw_only=True)
class Pull(Issue):
    """`head` and `base` are branch names."""

    head: str
    head_sha: str
    base: str
    base_sha: str
    draft: bool
    fork: bool
    previous_head_sha: str = NOTHING
    previous_base: tuple | None = None
    merge_sha: str | None = None
    merged_onto: str | None = None
    reviews: list = field(default_factory=list)
    inline: list = field(default_factory=list)
    reviewers: list = field(default_factory=list)
    teams: list = field(default_factory=list)


@dataclass
class Comment:
    id: int
    number: int
    by: str
    body: str
    created_at: str
    updated_at: str


@dataclass(frozen=True)
class Place:
    commit: str
    path: str
    line: int
    start: int | None = None
    side: str = "RIGHT"


@dataclass
class Inline(Comment):
    review: int
    place: Place
    hunk: str
    position: int
    reply_to: int | None


@dataclass
class Review:
    id: int
    number: int
    by: str
    state: str
    commit: str
    body: str
    at: str


@dataclass
class Event:
    id: int
    kind: str
    by: str
    at: str
    details: dict


@dataclass
class Activity:
    id: int
    kind: str
    by: str
    at: str
    ref: str
    before: str
    after: str


@dataclass
class Status:
    id: int
    by: str
    at: str
    state: str
    context: str = "default"
    description: str | None = None
    target_url: str | None = None


class State:
    app_id = 4242
    installation = 77

    def __init__(self, folder):
        self.lock = threading.RLock()
        self.people = dict.fromkeys(["alice", "bob", "carol", "dana", "erin", "jo"], "write") | {"rita": "read"}
        self.teams = {}
        self.repoints_reviews = self.keeps_refused_body = False
        self.has_activity = self.has_issues = True
        self.callers, self.numbered, self.pulls = {}, {}, {}
        self.comments_by_id, self.inline_by_id, self.known_labels, self.statuses_by_sha = {}, {}, {}, {}
        self.activity = []
        self.ids = itertools.count(1001)
        self._forks = {}
        self._clock = 0
        self.token = self.token_of(ACTIONS)
        self.read_only_token = self.token_of(ACTIONS, read_only=True)
        self.bare = Bare(folder / f"{NAME}.git")
        self.work = Repo.init(folder / "work")
        self.work.git("config", "user.name", "alice")
        self.work.git("config", "user.email", "alice@example.com")
        self.work.git("remote", "add", "origin", str(self.bare.path))
        self.work.commit(message="Start")
        self.push("main")

    @locked
    def tick(self):
        self._clock = max(self._clock + 1, int(time.time()))
        return timestamp(self._clock)

    @locked
    def token_of(self, login, read_only=False):
        token = ("ghs_" if login.endswith("[bot]") else "ghp_") + secrets.token_hex(18)
        self.callers[token] = Caller(login, read_only)
        return token

    def permission(self, login):
        """None for a login that GitHub does not know. Apps have rights, but not as collaborators."""
        return self.people.get(spelling(login, self.people), "none" if spelling(login, (ACTIONS, APP)) else None)

    def may_read(self, caller):
        return caller.login in (ACTIONS, APP) or self.permission(caller.login) in ("admin", "write", "read")

    def may_write(self, caller):
        allowed = caller.login in (ACTIONS, APP) or self.permission(caller.login) in ("admin", "write")
        return allowed and not caller.read_only

    def git(self, *arguments):
        return self.bare.git(*arguments)

    def show(self, ref, path):
        """The file's exact text."""
        return self.bare.text("show", f"{ref}:{path}")

    @locked
    def push(self, branch, by="alice", fork=False):
        after = self.work.git("rev-parse", "--verify", f"refs/heads/{branch}")
        self.git("fetch", "-q", "--no-tags", str(self.work.path), f"refs/heads/{branch}")
        if fork:
            self._forks[branch] = after
            self._update_pulls(branch, after, by, fork=True)
        else:
            self._move(branch, after, by)
        return after

    def _move(self, branch, after, by, kind=None):
        before = self.bare.tip(branch) or NOTHING
        self.git("update-ref", f"refs/heads/{branch}", after)
        self.record_push(branch, before, after, by, kind)

    def record_push(self, branch, before, after, by, kind=None):
        if before == after:
            return
        if NOTHING in (before, after):
            kind = "branch_creation" if before == NOTHING else "branch_deletion"
        kind = kind or ("push" if self.bare.is_ancestor(before, after) else "force_push")
        self.activity.append(Activity(next(self.ids), kind, by, self.tick(), f"refs/heads/{branch}", before, after))
        self._update_pulls(branch, after, by, fork=False)

    def _update_pulls(self, branch, sha, by, fork):
        for pull in self.pulls.values():
            if (pull.state, pull.head, pull.fork) == ("open", branch, fork):
                if sha == NOTHING:
                    self.close(pull.number, by)
                else:
                    self._set_head(pull, sha, by)

    def _set_head(self, pull, sha, by):
        if sha == pull.head_sha:
            return
        pull.previous_head_sha, pull.head_sha, pull.updated_at = pull.head_sha, sha, self.tick()
        self.git("update-ref", f"refs/pull/{pull.number}/head", sha)
        if not self.bare.is_ancestor(pull.previous_head_sha, sha):
            self._record(pull, "head_ref_force_pushed", by, commit=sha)
            for review in pull.reviews if self.repoints_reviews else []:
                review.commit = sha

    def _record(self, issue, kind, by, **details):
        issue.updated_at = self.tick()
        issue.events.append(Event(next(self.ids), kind, by, issue.updated_at, details))

    def _open(self, kind, **fields):
        number, now = len(self.numbered) + 1, self.tick()
        self.numbered[number] = kind(id=next(self.ids), number=number, created_at=now, updated_at=now, **fields)
        return self.numbered[number]

    @locked
    def open_issue(self, title, body=None, by="alice"):
        return self._open(Issue, by=by, title=title, body=body).number

    def _head_of(self, branch, fork):
        return self._forks.get(branch) if fork else self.bare.tip(branch)

    @locked
    def open_pull(self, branch, by="alice", base="main", draft=False, title="A change", body="", fork=False):
        """A branch that was never pushed is pushed first."""
        head_sha, base_sha = self._head_of(branch, fork) or self.push(branch, by, fork), self.bare.tip(base)
        assert base_sha, f"{base} has not been pushed"
        refs = {"head": branch, "head_sha": head_sha, "base": base, "base_sha": base_sha}
        pull = self._open(Pull, by=by, title=title, body=body or None, draft=draft, fork=fork, **refs)
        self.pulls[pull.number] = pull
        self.git("update-ref", f"refs/pull/{pull.number}/head", head_sha)
        return pull.number

    def _target(self, pull):
        return pull.merged_onto or self.bare.tip(pull.base) or pull.base_sha

    def files_of(self, pull, commit=None):
        return self.bare.files(self._target(pull), commit or pull.head_sha)

    def commits_of(self, pull):
        return self.bare.commits(f"{self._target(pull)}..{pull.head_sha}")

    @locked
    def retarget(self, number, base, by="alice"):
        pull, sha = self.pulls[number], self.bare.tip(base)
        assert sha, f"{base} has not been pushed"
        pull.previous_base, pull.base, pull.base_sha = (pull.base, pull.base_sha), base, sha
        self._record(pull, "base_ref_changed", by)

    def _merge_commit(self, pull, onto):
        return self.bare.merge(onto, pull.head_sha, f"Merge pull request #{pull.number} from {OWNER}/{pull.head}")

    @locked
    def merge(self, number, by="alice"):
        pull = self.pulls[number]
        pull.merged_onto = self.bare.tip(pull.base)
        pull.merge_sha = self._merge_commit(pull, pull.merged_onto)
        self._move(pull.base, pull.merge_sha, by, "pr_merge")
        self._record(pull, "merged", by, commit=pull.merge_sha)
        self.close(number, by)
        # Left behind, the work tree's next push of the base would undo the merge.
        if self.work.git("branch", "--show-current") == pull.base:
            self.work.git("pull", "-q", "--ff-only", "origin", pull.base, check=False)
        else:
            self.work.git("fetch", "-q", "origin", f"{pull.base}:{pull.base}", check=False)
        return pull.merge_sha

    @locked
    def enqueue(self, *numbers):
        base = self.pulls[numbers[0]].base
        sha = self.bare.tip(base)
        for number in numbers:
            branch = f"gh-readonly-queue/{base}/pr-{number}-{sha}"
            sha = self._merge_commit(self.pulls[number], sha)
            self._move(branch, sha, "github-merge-queue[bot]")
        return sha

    @locked
    def close(self, number, by="alice", reason=None):
        issue = self.numbered[number]
        self._record(issue, "closed", by)
        issue.state, issue.closed_at, issue.closed_by = "closed", issue.updated_at, by
        issue.state_reason = None if number in self.pulls else reason or "completed"

    @locked
    def reopen(self, number, by="alice"):
        issue = self.numbered[number]
        self._record(issue, "reopened", by)
        issue.state, issue.closed_at, issue.closed_by, issue.state_reason = "open", None, None, "reopened"
        if number in self.pulls:
            self._set_head(issue, self._head_of(issue.head, issue.fork) or issue.head_sha, by)

    def define_label(self, name, color="ededed", description=None):
        label = {"id": next(self.ids), "name": name, "color": color, "description": description}
        return self.known_labels.setdefault(name.lower(), label)

    @locked
    def label(self, number, name, by="alice"):
        issue, name = self.numbered[number], self.define_label(name)["name"]
        if name not in issue.labels:
            issue.labels.append(name)
            self._record(issue, "labeled", by, label=name)

    @locked
    def unlabel(self, number, name, by="alice"):
        self.numbered[number].labels.remove(name)
        self._record(self.numbered[number], "unlabeled", by, label=name)

    @locked
    def request(self, number, login, by=None):
        """Ask for the review of a person, or of a team by its slug."""
        pull = self.pulls[number]
        asked, kind = (pull.teams, "team") if login in self.teams else (pull.reviewers, "reviewer")
        if not spelling(login, asked):
            asked.append(spelling(login, self.people) or login)
            self._record(pull, "review_requested", by or pull.by, **{kind: login})

    def add_review(self, pull, by, state, commit=None, body=""):
        pull.updated_at = self.tick()
        review = Review(next(self.ids), pull.number, by, state, commit or pull.head_sha, body, pull.updated_at)
        pull.reviews.append(review)
        return review

    @locked
    def review(self, number, by, state="APPROVED", commit=None, body=""):
        pull = self.pulls[number]
        if state != "PENDING":
            pull.reviewers = [login for login in pull.reviewers if not same(login, by)]
            pull.teams = [slug for slug in pull.teams if not spelling(by, self.teams.get(slug, []))]
        return self.add_review(pull, by, state, commit, body).id

    def find_review(self, id):
        return next(review for pull in self.pulls.values() for review in pull.reviews if review.id == id)

    @locked
    def dismiss(self, number, id, by="alice"):
        review = self.find_review(id)
        dismissed = {"state": review.state.lower(), "review_id": id, "dismissal_message": "Dismissed"}
        review.state = "DISMISSED"
        self._record(self.pulls[number], "review_dismissed", by, dismissed=dismissed)

    @locked
    def comment(self, number, by, body):
        issue = self.numbered[number]
        issue.updated_at = now = self.tick()
        comment = Comment(next(self.ids), number, by, body, now, now)
        issue.comments.append(comment)
        self.comments_by_id[comment.id] = comment
        return comment.id

    def locate(self, pull, place):
        """The hunk down to that place, and its position in the patch. None unless one hunk shows all of it."""
        file = next((file for file in self.files_of(pull, place.commit) if file.path == place.path), None)
        places = file.places(place.side) if file else {}
        if place.line not in places:
            return None
        top, position = places[place.line]
        if place.start is not None and (place.start >= place.line or places.get(place.start, [None])[0] != top):
            return None
        return "\n".join(file.patch.split("\n")[top : position + 1]), position

    def add_inline(self, review, body, place, located, reply_to=None):
        comment = Inline(
            next(self.ids), review.number, review.by, body, review.at, review.at, review.id, place, *located, reply_to
        )
        self.pulls[review.number].inline.append(comment)
        self.inline_by_id[comment.id] = comment
        return comment.id

    @locked
    def inline(self, number, by, path, line, body, start=None):
        """As on GitHub, a lone comment or a reply comes with an empty review of its own."""
        pull = self.pulls[number]
        place = Place(pull.head_sha, path, line, start)
        located = self.locate(pull, place)
        assert located, f"{place} is outside the diff"
        return self.add_inline(self.add_review(pull, by, "COMMENTED"), body, place, located)

    @locked
    def reply(self, number, to, by, body):
        first = self.inline_by_id[to]
        review = self.add_review(self.pulls[number], by, "COMMENTED")
        return self.add_inline(review, body, first.place, (first.hunk, first.position), first.reply_to or to)

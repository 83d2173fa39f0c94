"""The REST endpoints. Each is named by its operation in the description, which gives its method and its path."""

import functools
import json
import time
from urllib.parse import parse_qsl, unquote, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from hub_description import operations
from hub_state import ACTIONS, APP, NAME, OWNER, Place, Status, same, spelling, timestamp

MAX_BODY = 65_536
PAGING = ("page", "per_page")
REVIEW_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
ENDPOINTS = {}


@functools.cache
def app_key():
    return rsa.generate_private_key(65537, 2048)


def error(status, message):
    return {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}


class Refusal(Exception):
    def __init__(self, status, message, errors=None):
        self.status = status
        self.body = error(status, message) | ({"errors": errors} if errors else {})


def invalid(resource, field, message, code="custom"):
    details = {"resource": resource, "field": field, "code": code, "message": message}
    return Refusal(422, "Validation Failed", [details])


def unprocessable(message):
    return Refusal(422, "Unprocessable Entity", [message])


def found(value):
    if value is None:
        raise Refusal(404, "Not Found")
    return value


def endpoint(name, status=200, filters=()):
    def register(function):
        ENDPOINTS[name] = (function, status, (*filters, *PAGING))
        return function

    return register


def answer(hub, method, path, query, authorization, content):
    """One request, as (status, headers, JSON body or None)."""
    call = Call(hub, method, path)
    for operation in operations(frozenset(ENDPOINTS)):
        if operation.method == method and (match := operation.pattern.fullmatch(path)):
            break
    else:
        call.report(["the hub has no such endpoint"])
        return 404, {}, error(404, "Not Found")
    function, status, filters = ENDPOINTS[operation.name]
    call.named = operation.typed({name: unquote(value) for name, value in match.groupdict().items()})
    try:
        call.read(operation, filters, query, content)
        with hub.lock:
            call.authenticate(operation, authorization.partition(" ")[2])
            body = function(hub, call)
    except Refusal as refusal:
        status, body = refusal.status, refusal.body
    call.report(operation.reply_misfits(status, body))
    return status, call.headers, body


class Call:
    def __init__(self, hub, method, path):
        self.hub, self.method, self.path = hub, method, path
        self.named, self.query, self.body, self.headers = {}, {}, {}, {}
        self.caller = self.by = None

    def report(self, problems):
        self.hub.violations.extend(f"{self.method} {self.path}: {problem}" for problem in problems)

    def read(self, operation, filters, query, content):
        try:
            body = json.loads(content) if content else None
        except ValueError:
            self.report(["the body is not JSON"])
            raise Refusal(400, "Problems parsing JSON") from None
        if operation.name == "issues/add-labels" and isinstance(body, list):
            # The description allows a bare list in its prose, though not in its schema.
            body = {"labels": body}
        self.query, self.body = operation.typed(dict(parse_qsl(query, keep_blank_values=True))), body or {}
        problems = operation.request_misfits(self.query, body)
        problems = problems or [f"the hub does not implement {name}" for name in self.query if name not in filters]
        if problems:
            self.report(problems)
            raise Refusal(422, f"Invalid request. {problems[0]}")

    def authenticate(self, operation, token):
        if operation.name.startswith("apps/"):
            return self._verify_app(token)
        self.caller = self.hub.callers.get(token)
        if self.caller is None:
            raise Refusal(401, "Bad credentials" if token else "Requires authentication")
        self.by = self.caller.login
        if "repo" in self.named:
            ours = same(self.named["owner"], OWNER) and same(self.named["repo"], NAME)
            if not ours and operation.name != "repos/list-activities":  # A fork's, which is private.
                self.report(["the hub has no such repository"])
            if not (ours and self.hub.may_read(self.caller)):
                raise Refusal(404, "Not Found")
        if self.method != "GET" and self.caller.read_only:
            raise Refusal(403, "Resource not accessible by integration")
        return None

    def _verify_app(self, token):
        try:
            claims = jwt.decode(token, app_key().public_key(), ["RS256"], {"require": ["exp", "iat", "iss"]})
        except jwt.InvalidTokenError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if str(claims["iss"]) != str(self.hub.app_id) or claims["exp"] > time.time() + 600:
            raise Refusal(401, "The JSON web token is for another app, or lasts over ten minutes")

    def need_write(self, unless_own=None):
        if not (self.hub.may_write(self.caller) or (unless_own and same(unless_own.by, self.by))):
            raise Refusal(403, "Must have push access to repository")

    def need_issues(self):
        if not self.hub.has_issues:
            raise Refusal(410, "Issues are disabled for this repo")

    def text(self, resource, blank=False):
        text = self.body.get("body")
        if len(text or "") > MAX_BODY:
            raise invalid(resource, "body", f"Body is too long (maximum is {MAX_BODY} characters)")
        if not (blank or text.strip()):
            raise invalid(resource, "body", "Body cannot be blank")
        return text

    @property
    def pull(self):
        return found(self.hub.pulls.get(self.named["pull_number"]))

    @property
    def issue(self):
        if self.named["issue_number"] not in self.hub.pulls:
            self.need_issues()
        return found(self.hub.numbered.get(self.named["issue_number"]))

    @property
    def size(self):
        return min(self.query.get("per_page") or 30, 100)

    def link(self, relations):
        if relations:
            self.headers["Link"] = ", ".join(
                f'<{self.hub.api_url}{self.path}?{urlencode(self.query | change)}>; rel="{relation}"'
                for relation, change in relations.items()
            )

    def page(self, records, view):
        number, last = self.query.get("page") or 1, -(-len(records) // self.size)
        pages = {"next": number + 1, "last": last} if number < last else {}
        pages |= {"prev": number - 1, "first": 1} if number > 1 else {}
        self.link({relation: {"page": page} for relation, page in pages.items()})
        return [view(record) for record in records[(number - 1) * self.size : number * self.size]]

    def ordered(self, records, direction):
        """The records after `since`, in the order of `sort` and `direction`."""
        order = self.query.get("sort", "created")
        if order not in ("created", "updated"):
            self.report([f"the hub does not implement sort={order}"])
        recent = [record for record in records if record.updated_at >= self.query.get("since", "")]
        recent.sort(key=lambda record: (record.updated_at if order == "updated" else "", record.id))
        return recent[::-1] if self.query.get("direction", direction) == "desc" else recent

    def in_state(self, records):
        return [record for record in records if self.query.get("state", "open") in ("all", record.state)]


@endpoint("users/get-authenticated")
def get_user(hub, call):
    if call.by.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return hub.views.example("private-user-response-with-public-profile-information") | hub.views.user(call.by)


@endpoint("apps/get-authenticated")
def get_app(hub, call):
    return hub.views.app()


@endpoint("apps/create-installation-access-token", 201)
def create_token(hub, call):
    if call.named["installation_id"] != hub.installation:
        raise Refusal(404, "Not Found")
    permissions = call.body.get("permissions") or hub.views.example("installation-token")["permissions"]
    return {
        "token": hub.token_of(APP, read_only="write" not in permissions.values()),
        "expires_at": timestamp(time.time() + 3600),
        "permissions": permissions,
        "repository_selection": "all",
    }


@endpoint("repos/get")
def get_repository(hub, call):
    rights = {"admin": hub.permission(call.by) == "admin", "push": hub.may_write(call.caller), "pull": True}
    return hub.views.repository() | {"permissions": rights}


@endpoint("repos/get-collaborator-permission-level")
def get_permission(hub, call):
    login = call.named["username"]
    permission = found(hub.permission(login))
    role = {"role_name": permission}
    return role | {"permission": permission, "user": hub.views.user(login) | role}


@endpoint("teams/list-members-in-org")
def list_members(hub, call):
    visible = same(call.named["org"], OWNER) and call.by != ACTIONS and hub.may_read(call.caller)
    slug = found(spelling(call.named["team_slug"], hub.teams) if visible else None)
    return call.page(hub.teams[slug], lambda login: hub.views.example("team-member-items") | hub.views.user(login))


@endpoint("repos/list-activities", filters=("ref", "after", "direction", "actor", "activity_type"))
def list_activity(hub, call):
    query = call.query
    records = [
        record
        for record in found(hub.activity if hub.has_activity else None)
        if query.get("ref", record.ref) in (record.ref, record.ref.removeprefix("refs/heads/"))
        and same(query.get("actor", record.by), record.by)
        and query.get("activity_type", record.kind) == record.kind
    ]
    if query.get("direction") != "asc":
        records.reverse()
    if "after" in query:
        cursors = [f"c{record.id}" for record in records]
        if query["after"] not in cursors:
            raise unprocessable("Invalid cursor")
        records = records[cursors.index(query["after"]) + 1 :]
    if len(records) > call.size:
        call.link({"next": {"after": f"c{records[call.size - 1].id}"}})
    return [hub.views.activity(record) for record in records[: call.size]]


@endpoint("pulls/list", filters=("state", "head", "base", "sort", "direction"))
def list_pulls(hub, call):
    # GitHub ignores a `head` that does not name its owner.
    owner, colon, branch = call.query.get("head", "").partition(":")
    pulls = [
        pull
        for pull in call.in_state(hub.pulls.values())
        if (not colon or (pull.head == branch and same(owner, pull.by if pull.fork else OWNER)))
        and call.query.get("base", pull.base) == pull.base
    ]
    direction = "desc" if call.query.get("sort", "created") == "created" else "asc"
    return call.page(call.ordered(pulls, direction), hub.views.listed_pull)


@endpoint("pulls/get")
def get_pull(hub, call):
    return hub.views.pull(call.pull)


def _tip(hub, field, branch):
    if sha := hub.bare.tip(branch):
        return sha
    raise invalid("PullRequest", field, f"There is no branch {branch}", "invalid")


@endpoint("pulls/create", 201)
def create_pull(hub, call):
    head, base = call.body["head"].removeprefix(f"{OWNER}:"), call.body["base"]
    if not call.body.get("title"):
        raise invalid("PullRequest", "title", "A title is needed", "missing_field")
    if hub.bare.is_ancestor(_tip(hub, "head", head), _tip(hub, "base", base)):
        raise invalid("PullRequest", "head", f"No commits between {base} and {head}")
    if any((pull.state, pull.head, pull.base, pull.fork) == ("open", head, base, False) for pull in hub.pulls.values()):
        raise invalid("PullRequest", "head", f"A pull request already exists for {OWNER}:{head}.")
    text = call.text("PullRequest", blank=True)
    number = hub.open_pull(head, call.by, base, call.body.get("draft", False), call.body["title"], text)
    return hub.views.pull(hub.pulls[number])


def _edit(hub, call, issue):
    text, state = call.text("Issue", blank=True), call.body.get("state", issue.state)
    if state == "open" and getattr(issue, "merge_sha", None):
        raise invalid("PullRequest", "state", "A merged pull request cannot be reopened")
    issue.title, issue.updated_at = str(call.body.get("title") or issue.title), hub.tick()
    if "body" in call.body:
        issue.body = text or None
    if state == "closed" != issue.state:
        hub.close(issue.number, call.by, call.body.get("state_reason"))
    elif state != issue.state:
        hub.reopen(issue.number, call.by)


@endpoint("pulls/list-files")
def list_files(hub, call):
    return call.page(hub.files_of(call.pull)[:3000], functools.partial(hub.views.file, call.pull))


@endpoint("pulls/list-commits")
def list_commits(hub, call):
    return call.page(hub.commits_of(call.pull)[:250], hub.views.commit)


@endpoint("pulls/list-reviews")
def list_reviews(hub, call):
    reviews = [review for review in call.pull.reviews if review.state != "PENDING" or same(review.by, call.by)]
    return call.page(reviews, hub.views.review)


@endpoint("pulls/create-review")
def create_review(hub, call):
    pull, text, comments = call.pull, call.body.get("body", ""), call.body.get("comments", [])
    state = REVIEW_STATES.get(call.body.get("event"), "PENDING")
    commit = hub.bare.resolve(call.body["commit_id"]) if "commit_id" in call.body else pull.head_sha
    if commit is None:
        raise unprocessable("The commit is not part of the pull request")
    if any(len(each) > MAX_BODY for each in [text, *(comment["body"] for comment in comments)]):
        raise unprocessable(f"Body is too long (maximum is {MAX_BODY} characters)")
    if state in ("APPROVED", "CHANGES_REQUESTED") and same(call.by, pull.by):
        raise unprocessable("Can not approve or request changes on your own pull request")
    if state in ("COMMENTED", "CHANGES_REQUESTED") and not (text or comments):
        raise unprocessable("A review needs a body or a comment")
    if any("position" in each for each in comments):
        call.report(["the hub does not implement position"])
    places = [
        Place(commit, each["path"], each.get("line"), each.get("start_line"), each.get("side", "RIGHT"))
        for each in comments
    ]
    located = [hub.locate(pull, place) for place in places]
    if not all(located):
        if hub.keeps_refused_body and text:
            hub.review(pull.number, call.by, state, commit, text)
        raise unprocessable("Line could not be resolved")
    review = hub.find_review(hub.review(pull.number, call.by, state, commit, text))
    for comment, place, where in zip(comments, places, located, strict=True):
        hub.add_inline(review, comment["body"], place, where)
    return hub.views.review(review)


@endpoint("pulls/list-review-comments", filters=("sort", "direction", "since"))
def list_inline(hub, call):
    pending = {review.id for review in call.pull.reviews if review.state == "PENDING"}
    comments = [comment for comment in call.pull.inline if comment.review not in pending]
    return call.page(call.ordered(comments, "asc"), hub.views.inline)


@endpoint("pulls/create-reply-for-review-comment", 201)
def create_reply(hub, call):
    first = found(next((each for each in call.pull.inline if each.id == call.named["comment_id"]), None))
    if first.reply_to:
        raise invalid("PullRequestReviewComment", "in_reply_to", "Replies to replies are not supported")
    reply = hub.reply(first.number, first.id, call.by, call.text("PullRequestReviewComment"))
    return hub.views.inline(hub.inline_by_id[reply])


@endpoint("pulls/request-reviewers", 201)
def request_reviewers(hub, call):
    pull, logins = call.pull, call.body.get("reviewers", [])
    call.need_write()
    slugs = [spelling(slug, hub.teams) for slug in call.body.get("team_reviewers", [])]
    if spelling(pull.by, logins):
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if None in slugs or any(hub.permission(login) in (None, "none") for login in logins):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    for name in logins + slugs:
        hub.request(pull.number, name, call.by)
    return hub.views.listed_pull(pull)


@endpoint("issues/list-comments", filters=("since",))
def list_comments(hub, call):
    return call.page(call.ordered(call.issue.comments, "asc"), hub.views.comment)


@endpoint("issues/create-comment", 201)
def create_comment(hub, call):
    return hub.views.comment(hub.comments_by_id[hub.comment(call.issue.number, call.by, call.text("IssueComment"))])


def _comment(hub, call):
    return found(hub.comments_by_id.get(call.named["comment_id"]))


@endpoint("issues/update-comment")
def update_comment(hub, call):
    comment = _comment(hub, call)
    call.need_write(unless_own=comment)
    comment.body, comment.updated_at = call.text("IssueComment"), hub.tick()
    return hub.views.comment(comment)


@endpoint("issues/delete-comment", 204)
def delete_comment(hub, call):
    comment = _comment(hub, call)
    call.need_write(unless_own=comment)
    issue = hub.numbered[comment.number]
    issue.comments.remove(hub.comments_by_id.pop(comment.id))
    issue.updated_at = hub.tick()


@endpoint("issues/list-events")
def list_events(hub, call):
    return call.page(call.issue.events, hub.views.event)


def _label_names(call):
    return [label if isinstance(label, str) else label["name"] for label in call.body.get("labels", [])]


@endpoint("issues/add-labels")
def add_labels(hub, call):
    call.need_write()
    for name in _label_names(call):
        hub.label(call.issue.number, name, call.by)
    return [hub.views.label(name) for name in call.issue.labels]


@endpoint("issues/remove-label")
def remove_label(hub, call):
    call.need_write()
    name = spelling(call.named["name"], call.issue.labels)
    if name is None:
        raise Refusal(404, "Label does not exist")
    hub.unlabel(call.issue.number, name, call.by)
    return [hub.views.label(name) for name in call.issue.labels]


@endpoint("issues/create-label", 201)
def create_label(hub, call):
    call.need_write()
    if call.body["name"].lower() in hub.known_labels:
        raise invalid("Label", "name", "The name is taken", "already_exists")
    if len(call.body.get("description", "")) > 100:
        raise invalid("Label", "description", "description is too long (maximum is 100 characters)")
    return hub.views.label(hub.define_label(**call.body)["name"])


@endpoint("issues/list-for-repo", filters=("state", "labels", "creator", "sort", "direction", "since"))
def list_issues(hub, call):
    call.need_issues()
    labels = [name.strip() for name in call.query.get("labels", "").split(",") if name]
    issues = [
        issue
        for issue in call.in_state(hub.numbered.values())
        if all(spelling(name, issue.labels) for name in labels) and same(call.query.get("creator", issue.by), issue.by)
    ]
    return call.page(call.ordered(issues, "desc"), hub.views.issue)


def _triage(hub, call, issue):
    # GitHub drops these without a word when the caller cannot push.
    if not hub.may_write(call.caller):
        return
    issue.assignees = call.body.get("assignees", issue.assignees)
    if "labels" in call.body:
        names = _label_names(call)
        for name in [name for name in issue.labels if not spelling(name, names)]:
            hub.unlabel(issue.number, name, call.by)
        for name in names:
            hub.label(issue.number, name, call.by)


@endpoint("issues/create", 201)
def create_issue(hub, call):
    call.need_issues()
    title = str(call.body["title"])
    if not 0 < len(title) <= 256:
        raise invalid("Issue", "title", "title is blank or too long (maximum is 256 characters)")
    issue = hub.numbered[hub.open_issue(title, call.text("Issue", blank=True), call.by)]
    _triage(hub, call, issue)
    return hub.views.issue(issue)


@endpoint("issues/update")
def update_issue(hub, call):
    call.need_write(unless_own=call.issue)
    _edit(hub, call, call.issue)
    _triage(hub, call, call.issue)
    return hub.views.issue(call.issue)


@endpoint("repos/create-commit-status", 201)
def create_status(hub, call):
    call.need_write()
    sha, description = call.named["sha"], call.body.get("description") or ""
    if sha not in hub.statuses_by_sha and hub.bare.resolve(sha) != sha:
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if len(description) > 140:
        raise invalid("Status", "description", "description is too long (maximum is 140 characters)")
    if any(ord(character) > 0xFFFF for character in description):
        raise invalid("Status", "description", "description doesn't accept 4-byte Unicode")
    status = Status(next(hub.ids), call.by, hub.tick(), **call.body)
    hub.statuses_by_sha.setdefault(sha, []).append(status)
    return hub.views.status(sha, status)


def _statuses(hub, call):
    ref = call.named["ref"]
    sha = ref if ref in hub.statuses_by_sha else found(hub.bare.resolve(ref))
    return sha, hub.statuses_by_sha.get(sha, [])


@endpoint("repos/list-commit-statuses-for-ref")
def list_statuses(hub, call):
    sha, statuses = _statuses(hub, call)
    return call.page(statuses[::-1], functools.partial(hub.views.status, sha))

"""The hub's records as GitHub's JSON: a published example, with the fields that matter replaced."""

import functools
import json
import re
import zlib
from urllib.parse import quote

from hub_description import example
from hub_state import APP, NAME, OWNER, Pull, spelling

EXAMPLE_REPOSITORY = re.compile(r"(?:octocat|Codertocat|octo-org)/(?:Hello-World|octo-repo)", re.IGNORECASE)


def _id(name):
    return zlib.crc32(name.lower().encode()) >> 1


class Views:
    """The results share their parts, so whoever hands one to a test copies it first."""

    def __init__(self, hub):
        self.hub = hub
        self.api = f"{hub.api_url}/repos/{OWNER}/{NAME}"
        self.web = f"{hub.url}/{OWNER}/{NAME}"
        self.example = functools.cache(lambda name: self.rehome(example(name)))
        self._account = functools.cache(self._build_account)

    def rehome(self, value):
        """A copy whose links lead to the hub, so that no client follows one to the real GitHub."""
        text = EXAMPLE_REPOSITORY.sub(f"{OWNER}/{NAME}", json.dumps(value))
        text = text.replace("https://api.github.com", self.hub.api_url).replace("https://github.com", self.hub.url)
        return json.loads(text)

    def user(self, login):
        return login and self._account(spelling(login, self.hub.people) or login)

    def _build_account(self, login):
        model = self.example("issue-comment")["user"]
        account = json.loads(json.dumps(model).replace(model["login"], quote(login)))
        kind = "Bot" if login.endswith("[bot]") else "Organization" if login == OWNER else "User"
        return account | {"login": login, "id": _id(login), "node_id": f"U_{_id(login)}", "type": kind}

    def _authored(self, record):
        member = self.hub.permission(record.by) in ("admin", "write", "read")
        return {
            "id": record.id,
            "node_id": f"N_{record.id}",
            "user": self.user(record.by),
            "body": record.body,
            "author_association": "MEMBER" if member else "NONE",
        }

    def team(self, slug):
        url = f"{self.hub.api_url}/orgs/{OWNER}/teams/{slug}"
        return self.example("simple-pull-request-review-request")["teams"][0] | {
            "id": _id(slug),
            "name": slug,
            "slug": slug,
            "type": "organization",
            "url": url,
            "html_url": f"{self.hub.url}/orgs/{OWNER}/teams/{slug}",
            "members_url": url + "/members{/member}",
        }

    def app(self):
        names = {"slug": APP.removesuffix("[bot]"), "name": APP.removesuffix("[bot]")}
        return self.example("integration") | names | {"id": self.hub.app_id, "owner": self.user(OWNER)}

    def identity(self, owner=OWNER):
        """What every shape of a repository has in common."""
        name = f"{owner}/{NAME}"
        return {
            "id": _id(name),
            "name": NAME,
            "full_name": name,
            "owner": self.user(owner),
            "private": True,
            "visibility": "private",
            "fork": owner != OWNER,
            "default_branch": "main",
            "has_issues": self.hub.has_issues,
            "url": f"{self.hub.api_url}/repos/{name}",
            "html_url": f"{self.hub.url}/{name}",
            "clone_url": f"{self.hub.url}/{name}.git",
        }

    def repository(self):
        model = self.example("full-repository-default-response")
        kept = {key: value for key, value in model.items() if key not in ("parent", "source", "template_repository")}
        return kept | self.identity() | {"organization": self.user(OWNER), "language": None}

    def _branch(self, owner, ref, sha):
        repository = self.example("pull-request")["base"]["repo"] | self.identity(owner)
        return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "user": self.user(owner), "repo": repository}

    def label(self, name):
        label = self.hub.define_label(name)
        return self.example("label") | label | {"url": f"{self.api}/labels/{quote(name, safe='')}", "default": False}

    def _numbered(self, issue):
        assignees = [self.user(login) for login in issue.assignees]
        return self._authored(issue) | {
            "number": issue.number,
            "title": issue.title,
            "state": issue.state,
            "labels": [self.label(name) for name in issue.labels],
            "assignee": assignees[0] if assignees else None,
            "assignees": assignees,
            "milestone": None,
            "locked": False,
            "active_lock_reason": None,
            "created_at": issue.created_at,
            "updated_at": issue.updated_at,
            "closed_at": issue.closed_at,
            "html_url": self._page(issue.number),
            "comments_url": f"{self.api}/issues/{issue.number}/comments",
        }

    def _page(self, number):
        return f"{self.web}/{'pull' if number in self.hub.pulls else 'issues'}/{number}"

    def _pull_links(self, pull):
        page = self._page(pull.number)
        return {
            "url": f"{self.api}/pulls/{pull.number}",
            "html_url": page,
            "diff_url": f"{page}.diff",
            "patch_url": f"{page}.patch",
            "merged_at": pull.closed_at if pull.merge_sha else None,
        }

    def issue(self, issue):
        url = f"{self.api}/issues/{issue.number}"
        view = self.example("issue") | self._numbered(issue)
        view |= {
            "url": url,
            "labels_url": url + "/labels{/name}",
            "events_url": f"{url}/events",
            "comments": len(issue.comments),
            "closed_by": self.user(issue.closed_by),
            "state_reason": issue.state_reason,
            "pinned_comment": None,
        }
        del view["pull_request"]
        if isinstance(issue, Pull):
            view |= {"pull_request": self._pull_links(issue), "draft": issue.draft}
        return view

    def listed_pull(self, pull):
        url = f"{self.api}/pulls/{pull.number}"
        view = self.example("pull-request-simple-items") | self._numbered(pull) | self._pull_links(pull)
        view |= {
            "issue_url": f"{self.api}/issues/{pull.number}",
            "commits_url": f"{url}/commits",
            "review_comments_url": f"{url}/comments",
            "statuses_url": f"{self.api}/statuses/{pull.head_sha}",
            "draft": pull.draft,
            "head": self._branch(pull.by if pull.fork else OWNER, pull.head, pull.head_sha),
            "base": self._branch(OWNER, pull.base, pull.base_sha),
            "merge_commit_sha": pull.merge_sha,
            "requested_reviewers": [self.user(login) for login in pull.reviewers],
            "requested_teams": [self.team(slug) for slug in pull.teams],
        }
        return view | {"_links": {name: {"href": view.get(f"{name}_url", url)} for name in view["_links"]}}

    def pull(self, pull):
        files = self.hub.files_of(pull)
        details = {
            "merged": bool(pull.merge_sha),
            "merged_by": self.user(pull.closed_by) if pull.merge_sha else None,
            "comments": len(pull.comments),
            "review_comments": len(pull.inline),
            "commits": len(self.hub.commits_of(pull)),
            "additions": sum(file.count("+") for file in files),
            "deletions": sum(file.count("-") for file in files),
            "changed_files": len(files),
        }
        return self.example("pull-request") | self.listed_pull(pull) | details

    def file(self, pull, file):
        path = quote(file.path)
        view = self.example("diff-entry-items") | {
            "sha": file.blob,
            "filename": file.path,
            "status": file.status,
            "additions": file.count("+"),
            "deletions": file.count("-"),
            "changes": file.count("+") + file.count("-"),
            "blob_url": f"{self.web}/blob/{pull.head_sha}/{path}",
            "raw_url": f"{self.web}/raw/{pull.head_sha}/{path}",
            "contents_url": f"{self.api}/contents/{path}?ref={pull.head_sha}",
            "patch": file.patch,
        }
        if not file.patch:
            del view["patch"]
        return view | ({"previous_filename": file.old_path} if file.status == "renamed" else {})

    def _commit_links(self, sha):
        return {"sha": sha, "url": f"{self.api}/commits/{sha}", "html_url": f"{self.web}/commit/{sha}"}

    def _account_of(self, person):
        login, _, domain = person["email"].partition("@")
        return self.user(login) if login and domain == "example.com" else None

    def commit(self, commit):
        model = self.example("commit-items")
        inner = {
            "author": commit.author,
            "committer": commit.committer,
            "message": commit.message,
            "tree": {"sha": commit.tree, "url": f"{self.api}/git/trees/{commit.tree}"},
            "url": f"{self.api}/git/commits/{commit.sha}",
        }
        fields = {
            "commit": model["commit"] | inner,
            "author": self._account_of(commit.author),
            "committer": self._account_of(commit.committer),
            "parents": [self._commit_links(sha) for sha in commit.parents],
        }
        return model | self._commit_links(commit.sha) | fields

    def _on_pull(self, record, anchor):
        page, pull = f"{self._page(record.number)}#{anchor}{record.id}", f"{self.api}/pulls/{record.number}"
        links = {"html": {"href": page}, "pull_request": {"href": pull}}
        return self._authored(record) | {"html_url": page, "pull_request_url": pull, "_links": links}

    def review(self, review):
        view = self.example("pull-request-review") | self._on_pull(review, "pullrequestreview-")
        view |= {"state": review.state, "commit_id": review.commit, "submitted_at": review.at}
        if review.state == "PENDING":
            del view["submitted_at"]
        return view

    def inline(self, comment):
        place, head = comment.place, self.hub.pulls[comment.number].head_sha
        line, start = place.line, place.start
        if place.side == "RIGHT":
            line, start = (
                each and self.hub.bare.follow(place.commit, head, place.path, each) for each in (line, start)
            )
        outdated = line is None or (start is None) != (place.start is None)
        view = self.example("pull-request-review-comment") | self._on_pull(comment, "discussion_r")
        view |= {
            "url": f"{self.api}/pulls/comments/{comment.id}",
            "pull_request_review_id": comment.review,
            "in_reply_to_id": comment.reply_to,
            "created_at": comment.created_at,
            "updated_at": comment.updated_at,
            "path": place.path,
            "diff_hunk": comment.hunk,
            "commit_id": place.commit if outdated else head,
            "original_commit_id": place.commit,
            "position": comment.position,
            "original_position": comment.position,
            "line": line,
            "original_line": place.line,
            "start_line": None if outdated else start,
            "original_start_line": place.start,
            "side": place.side,
            "start_side": place.side if place.start else None,
            "subject_type": "line",
        }
        view["_links"]["self"] = {"href": view["url"]}
        if comment.reply_to is None:
            del view["in_reply_to_id"]
        if outdated:
            # The description lets these be absent, but not null.
            del view["line"], view["position"]
        return view

    def comment(self, comment):
        fields = {
            "url": f"{self.api}/issues/comments/{comment.id}",
            "html_url": f"{self._page(comment.number)}#issuecomment-{comment.id}",
            "issue_url": f"{self.api}/issues/{comment.number}",
            "created_at": comment.created_at,
            "updated_at": comment.updated_at,
            "minimized": None,
        }
        return self.example("issue-comment-items") | self._authored(comment) | fields

    def event(self, event):
        details = event.details
        view = self.example("issue-event-for-issue-items") | {
            "id": event.id,
            "url": f"{self.api}/issues/events/{event.id}",
            "event": event.kind,
            "actor": self.user(event.by),
            "created_at": event.at,
            "commit_id": details.get("commit"),
            "commit_url": f"{self.api}/commits/{details['commit']}" if "commit" in details else None,
        }
        del view["label"]
        if "label" in details:
            return view | {"label": {"name": details["label"], "color": self.label(details["label"])["color"]}}
        if "reviewer" in details:
            return view | {"review_requester": view["actor"], "requested_reviewer": self.user(details["reviewer"])}
        if "team" in details:
            return view | {"review_requester": view["actor"], "requested_team": self.team(details["team"])}
        if "dismissed" in details:
            return view | {"dismissed_review": details["dismissed"]}
        # The description has no shape for `closed` and the like. This key makes them fit the plainest one it has.
        return view | {"lock_reason": None}

    def status(self, sha, status):
        return self.example("status") | {
            "id": status.id,
            "url": f"{self.api}/statuses/{sha}",
            "state": status.state,
            "context": status.context,
            "description": status.description,
            "target_url": status.target_url,
            "created_at": status.at,
            "updated_at": status.at,
            "creator": self.user(status.by),
        }

    def activity(self, activity):
        # The published example names three of these fields differently from its own schema.
        return {
            "id": activity.id,
            "node_id": f"N_{activity.id}",
            "ref": activity.ref,
            "before": activity.before,
            "after": activity.after,
            "timestamp": activity.at,
            "activity_type": activity.kind,
            "actor": self.user(activity.by),
        }

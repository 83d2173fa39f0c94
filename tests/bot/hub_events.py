"""Webhook payloads: a published example, filled from the hub's records."""

import functools

from hub_description import published
from hub_git import NOTHING
from hub_state import NAME, OWNER

DEFAULT_ACTIONS = {
    "pull_request": "opened",
    "pull_request_review": "submitted",
    "pull_request_review_comment": "created",
    "issue_comment": "created",
    "merge_group": "checks_requested",
    "workflow_run": "completed",
    "push": None,
    "workflow_dispatch": None,
}


@functools.cache
def examples():
    return {event["name"]: event["examples"] for event in published("api.github.com/index.json")}


class Payload:
    """Each event has a method of its name, which returns the keys that only that event has."""

    def __init__(self, hub, name, action, number, comment, review, ref, sha, by, overrides):
        self.hub, self.views, self.name, self.action = hub, hub.views, name, action or DEFAULT_ACTIONS[name]
        self.comment, self.review, self.sha, self.by, self.overrides = comment, review, sha, by, overrides
        self.ref = ref if ref is None or ref.startswith("refs/") else f"refs/heads/{ref}"
        self.number, self.pull = number, hub.pulls.get(number)
        # Some actions have no published example, and borrow that of the usual action.
        models = (
            model
            for wanted in (self.action, DEFAULT_ACTIONS[name])
            for model in examples()[name]
            if model.get("action") == wanted
        )
        self.model = self.views.rehome(next(models))

    def build(self):
        assert self.name == "workflow_run" or not self.overrides, f"{self.name} takes no {list(self.overrides)}"
        common = {
            "repository": self.model["repository"] | self.views.identity(),
            "installation": {"id": self.hub.installation, "node_id": f"I_{self.hub.installation}"},
            "sender": self.views.user(self.by),
        }
        if self.action:
            common["action"] = self.action
        if "organization" in self.model:
            common["organization"] = self.model["organization"] | {"login": OWNER}
        return self.model | common | getattr(self, self.name)()

    def _filled(self, key, view):
        return {key: self.model[key] | view}

    def _commit(self, commit):
        return {
            "id": commit.sha,
            "tree_id": commit.tree,
            "message": commit.message,
            "timestamp": commit.committer["date"],
            "author": {key: commit.author[key] for key in ("name", "email")},
            "committer": {key: commit.committer[key] for key in ("name", "email")},
        }

    def pull_request(self):
        pull, view = self.pull, self.views.pull(self.pull)
        fields = {"number": pull.number} | self._filled("pull_request", view)
        if self.action == "synchronize":
            fields |= {"before": pull.previous_head_sha, "after": pull.head_sha}
        elif self.action == "edited" and pull.previous_base:
            ref, sha = pull.previous_base
            fields["changes"] = {"base": {"ref": {"from": ref}, "sha": {"from": sha}}}
        elif self.action == "edited":
            fields["changes"] = {"body": {"from": ""}}
        for event in pull.events:
            if event.kind == self.action and "label" in event.details:
                fields["label"] = self.views.label(event.details["label"])
            elif event.kind == self.action and "reviewer" in event.details:
                fields["requested_reviewer"] = self.views.user(event.details["reviewer"])
        return fields

    def pull_request_review(self):
        review = self.hub.find_review(self.review) if self.review else self.pull.reviews[-1]
        # Webhooks spell the state in lower case, unlike the API.
        view = self.views.review(review) | {"state": review.state.lower(), "body": review.body or None}
        pull = self.views.listed_pull(self.hub.pulls[review.number])
        return self._filled("review", view) | self._filled("pull_request", pull)

    def pull_request_review_comment(self):
        comment = self.hub.inline_by_id[self.comment] if self.comment else self.pull.inline[-1]
        pull = self.views.listed_pull(self.hub.pulls[comment.number])
        return {"comment": self.views.inline(comment)} | self._filled("pull_request", pull)

    def issue_comment(self):
        comment = self.hub.comments_by_id[self.comment] if self.comment else self.hub.numbered[self.number].comments[-1]
        issue = self.views.issue(self.hub.numbered[comment.number])
        return {"issue": issue} | self._filled("comment", self.views.comment(comment))

    def _last_push(self, prefix=""):
        for push in reversed(self.hub.activity):
            if push.ref.startswith(prefix) and self.ref in (None, push.ref) and self.sha in (None, push.after):
                return push
        return None

    def push(self):
        self.ref = self.ref or "refs/heads/main"
        push = self._last_push()
        before, after = (push.before, push.after) if push else (NOTHING, self.sha or self.hub.bare.resolve(self.ref))
        head, commits = None, []
        if after != NOTHING:
            head = self._commit(self.hub.bare.commits("-1", after)[0])
            commits = [head] if before == NOTHING else map(self._commit, self.hub.bare.commits(f"{before}..{after}"))
        return {
            "ref": self.ref,
            "before": before,
            "after": after,
            "created": before == NOTHING,
            "deleted": after == NOTHING,
            "forced": bool(push) and push.kind == "force_push",
            "base_ref": None,
            "compare": f"{self.views.web}/compare/{before[:12]}...{after[:12]}",
            "commits": list(commits),
            "head_commit": head,
            "pusher": {"name": self.by, "email": f"{self.by}@example.com"},
        }

    def merge_group(self):
        entry = self._last_push("refs/heads/gh-readonly-queue/")
        assert entry, "nothing like that is in the merge queue"
        (commit,) = self.hub.bare.commits("-1", entry.after)
        group = {
            "head_sha": commit.sha,
            "head_ref": entry.ref,
            "base_sha": commit.parents[0],
            "base_ref": entry.ref.replace("gh-readonly-queue/", "").rpartition("/")[0],
            "head_commit": self._commit(commit),
        }
        return self._filled("merge_group", group)

    def workflow_run(self):
        pull, model = self.pull, self.model["workflow_run"]
        branch = pull.head if pull else (self.ref or "main").removeprefix("refs/heads/")
        sha = self.sha or (pull.head_sha if pull else self.hub.bare.tip(branch))
        # GitHub names no pull request for a run that came from a fork.
        pulls = [self._run_pull(pull)] if pull and not pull.fork else []
        run = {
            "event": "pull_request" if pull else "push",
            "conclusion": "success" if self.action == "completed" else None,
            "head_branch": branch,
            "head_sha": sha,
            "head_commit": self._commit(self.hub.bare.commits("-1", sha)[0]),
            "repository": model["repository"] | self.views.identity(),
            "head_repository": model["head_repository"] | self.views.identity(pull.by if pull and pull.fork else OWNER),
            "pull_requests": pulls,
            "actor": self.views.user(self.by),
            "triggering_actor": self.views.user(self.by),
        }
        return self._filled("workflow_run", run | self.overrides)

    def _run_pull(self, pull):
        repository = {"id": self.views.identity()["id"], "url": self.views.api, "name": NAME}
        return {
            "id": pull.id,
            "number": pull.number,
            "url": f"{self.views.api}/pulls/{pull.number}",
            "head": {"ref": pull.head, "sha": pull.head_sha, "repo": repository},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": repository},
        }

    def workflow_dispatch(self):
        return {"ref": self.ref or "refs/heads/main", "inputs": {}}

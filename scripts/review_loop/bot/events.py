"""Turning a GitHub event into tasks.

An event only says where to look, and each task then reads the facts from the API and from git. So events may come
twice, late or out of order, and one that a pull request's own workflow made up gains nothing.
"""

import re
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.github.api import Json, is_bot

MAX_EVENT_BYTES = 25 * 2**20  # GitHub's own limit.
_RELAYED_EVENTS = ("pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment")


class Lane(StrEnum):
    """The gate has a lane of its own, so that it never waits for a model. The values name the service's queues."""

    GATE = "gate"
    TALK = "talk"


class TaskKind(StrEnum):
    GATE = "gate"  # Set one pull request's status.
    QUEUE = "queue"  # Set the status of a commit in the merge queue.
    SWEEP = "sweep"  # Recheck the statuses of all pull requests, since the rules or the people may have changed.
    UPDATE_PULL = "talk"  # Update one pull request's comments, label and reviewers.
    STALE = "stale"  # Update the issue about stale lessons.

    @property
    def lane(self) -> Lane:
        return Lane.TALK if self in (TaskKind.UPDATE_PULL, TaskKind.STALE) else Lane.GATE


class BotTask(Struct, frozen=True):
    """The service stores tasks as JSON, so the field names, their order and the kinds' values are a stored format."""

    kind: TaskKind = field(name="job")
    repository: str = ""
    installation: int = 0
    number: int = 0
    commit: str = ""  # A merge queue's commit, the head of a pull request of unknown number, or the tip before a push.
    may_revoke: bool = field(default=False, name="doubts")  # The event may have taken an approval away.

    @property
    def queue_key(self) -> str:
        """Tasks with the same key run one at a time. It is part of each stored workflow's id."""
        target = self.number or ("" if self.kind is TaskKind.SWEEP else self.commit)
        return f"{self.repository.casefold()}/{self.kind}/{target}"


def tasks_for_event(name: str, payload: object, repository: str = "", protected: str | None = None) -> list[BotTask]:
    """Return no tasks for an event that needs nothing. `repository` is for a schedule, whose payload may name none."""
    try:
        if not isinstance(payload, dict):
            raise TypeError
        repository = (payload.get("repository") or {}).get("full_name") or repository
        installation = (payload.get("installation") or {}).get("id", 0)
        tasks = [
            replace(task, repository=task.repository or repository, installation=installation)
            for task in _read_event(name, payload, protected)
        ]
        if not all(map(_is_valid, tasks)):
            raise ValueError
    except (AttributeError, KeyError, TypeError, ValueError):
        fault = f"this is not a {name} event as GitHub sends it."
        raise Failure(fault, "give the event's name and its whole payload") from None
    return tasks


def _is_valid(task: BotTask) -> bool:
    return (
        bool(re.fullmatch(r"(?a)\w[\w.-]{0,99}/(?!\.\.?$)[\w.-]{1,100}", task.repository))
        and all(type(number) is int and 0 <= number < 2**53 for number in (task.number, task.installation))
        and bool(re.fullmatch(r"(?:[0-9a-f]{40}|[0-9a-f]{64})?", task.commit))
        and bool(task.number or task.commit or task.kind in (TaskKind.SWEEP, TaskKind.STALE))
    )


def _read_event(name: str, event: Json, protected: str | None) -> Iterator[BotTask]:
    action = event.get("action")
    if name in ("pull_request", "pull_request_target"):
        yield from _read_pull_request_event(event)
    elif name == "pull_request_review" and (action == "dismissed" or not is_bot(event["review"])):
        may_revoke = action == "dismissed" or event["review"]["state"].lower() == "changes_requested"
        yield from _pull_tasks(event["pull_request"]["number"], may_revoke=may_revoke)
    elif name in ("issue_comment", "pull_request_review_comment") and action in ("created", "edited"):
        comment, issue = event["comment"], event["issue" if name == "issue_comment" else "pull_request"]
        # Match as loosely as the workflow's `if`: each run cancels the waiting run, so it must do that run's work.
        may_be_command = re.match(r"(?is)(?!<!-- review-loop:).*?/(?:lesson|miss|review)", comment["body"] or "")
        if may_be_command and not is_bot(comment) and (name != "issue_comment" or "pull_request" in issue):
            yield from _pull_tasks(issue["number"])
    elif name == "merge_group" and action == "checks_requested":
        yield BotTask(TaskKind.QUEUE, commit=event["merge_group"]["head_sha"])
    elif name == "workflow_run":
        yield from _read_relayed_event(event["workflow_run"])
    elif name == "push" and event["ref"] == f"refs/heads/{protected or event['repository']['default_branch']}":
        yield from repository_tasks(before=event["before"])
    elif name == "workflow_dispatch" and (number := str((event.get("inputs") or {}).get("pull_request") or "")):
        yield from _pull_tasks(int(number.strip().lstrip("#")))
    elif name in ("installation", "installation_repositories") and action in ("created", "added"):
        for repository in event.get("repositories") or event.get("repositories_added") or ():
            yield from repository_tasks(repository["full_name"])
    elif name in ("schedule", "workflow_dispatch"):
        yield from repository_tasks()


def _read_pull_request_event(event: Json) -> Iterator[BotTask]:
    action, number = event["action"], event["pull_request"]["number"]
    is_retargeted = action == "edited" and "base" in (event.get("changes") or {})
    if is_retargeted or action in ("opened", "reopened", "synchronize", "ready_for_review"):
        yield from _pull_tasks(number, may_revoke=is_retargeted)
    elif action in ("converted_to_draft", "review_request_removed"):
        yield BotTask(TaskKind.UPDATE_PULL, number=number)
    elif action == "closed" and event["pull_request"].get("merged"):
        yield BotTask(TaskKind.STALE)


def _read_relayed_event(run: Json) -> Iterator[BotTask]:
    """Read a run of the workflow that has no permissions, and whose only job is to start the trusted one."""
    if run["event"] == "merge_group":
        yield BotTask(TaskKind.QUEUE, commit=run["head_sha"])
    elif run["event"] in _RELAYED_EVENTS:
        # GitHub lists no pull request for a run from a fork, so our workflow puts the number in the run's name.
        title = re.fullmatch(r"(?i)Pull request ([1-9][0-9]{0,8})", run.get("display_title") or "")
        numbers = [int(title[1])] if title else [pull["number"] for pull in run.get("pull_requests") or ()]
        may_revoke = run["event"] != "pull_request_review_comment"
        for number in numbers or [0]:
            yield from _pull_tasks(number, commit="" if number else run["head_sha"], may_revoke=may_revoke)


def _pull_tasks(number: int, commit: str = "", *, may_revoke: bool = False) -> list[BotTask]:
    gate = BotTask(TaskKind.GATE, number=number, commit=commit, may_revoke=may_revoke)
    return [gate, BotTask(TaskKind.UPDATE_PULL, number=number, commit=commit)]


def repository_tasks(name: str = "", installation: int = 0, before: str = "") -> list[BotTask]:
    return [BotTask(TaskKind.SWEEP, name, installation, commit=before), BotTask(TaskKind.STALE, name, installation)]

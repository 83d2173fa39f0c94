"""From an event to tasks. An event only says where to look: what is true is then read from the API and from git.

So events may come twice, late or out of order, and one that a pull request's own workflow made up gains nothing.
"""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.github.api import is_bot

LARGEST_EVENT = 25 * 2**20  # GitHub's own limit.
_SIGNALS = ("pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment")


class Lane(StrEnum):
    """The gate has a lane of its own, so that it never waits for a model."""

    GATE = "gate"
    TALK = "talk"


class TaskKind(StrEnum):
    GATE = "gate"  # One pull request's status.
    QUEUE = "queue"  # The status of a commit in the merge queue.
    SWEEP = "sweep"  # The statuses of all pull requests, since the rules or the people may have changed.
    TALK = "talk"  # One pull request's comments, label and reviewers.
    STALE = "stale"  # The issue about stale lessons.

    @property
    def lane(self) -> Lane:
        return Lane.TALK if self in (TaskKind.TALK, TaskKind.STALE) else Lane.GATE


class BotTask(NamedTuple):
    job: TaskKind
    repository: str
    installation: int = 0
    number: int = 0
    commit: str = ""  # In the queue; or a pull request's head, for want of its number; or the tip before a push.
    doubts: bool = False  # The event may have taken an approval away.

    @property
    def subject(self) -> str:
        """Tasks with one subject take turns."""
        about = self.number or ("" if self.job is TaskKind.SWEEP else self.commit)
        return f"{self.repository.casefold()}/{self.job}/{about}"


def tasks_of(name: str, payload: object, repository: str = "", protected: str | None = None) -> list[BotTask]:
    """None for an event that is not ours. `repository` is for a schedule, whose event may name none."""
    try:
        if not isinstance(payload, dict):
            raise TypeError
        repository = (payload.get("repository") or {}).get("full_name") or repository
        installation = (payload.get("installation") or {}).get("id", 0)
        tasks = [
            task._replace(repository=task.repository or repository, installation=installation)
            for task in _read(name, payload, protected)
        ]
        if not all(map(_is_sound, tasks)):
            raise ValueError
    except (AttributeError, KeyError, TypeError, ValueError):
        fault = f"this is not a {name} event as GitHub sends it."
        raise Failure(fault, "give the event's name and its whole payload") from None
    return tasks


def _is_sound(task: BotTask) -> bool:
    return (
        bool(re.fullmatch(r"(?a)\w[\w.-]{0,99}/(?!\.\.?$)[\w.-]{1,100}", task.repository))
        and all(type(number) is int and 0 <= number < 2**53 for number in (task.number, task.installation))
        and bool(re.fullmatch(r"(?:[0-9a-f]{40}|[0-9a-f]{64})?", task.commit))
        and bool(task.number or task.commit or task.job in (TaskKind.SWEEP, TaskKind.STALE))
    )


def _read(name: str, event: Mapping[str, Any], protected: str | None) -> Iterator[BotTask]:
    action = event.get("action")
    if name in ("pull_request", "pull_request_target"):
        yield from _pull_request(event)
    elif name == "pull_request_review" and (action == "dismissed" or not is_bot(event["review"])):
        doubts = action == "dismissed" or event["review"]["state"].lower() == "changes_requested"
        yield from _both(event["pull_request"]["number"], doubts=doubts)
    elif name in ("issue_comment", "pull_request_review_comment") and action in ("created", "edited"):
        on = event["issue"] if name == "issue_comment" else event["pull_request"]
        # As loose as the workflow's own test, since a run that it admits has replaced one that was waiting.
        may_command = re.match(r"(?is)(?!<!-- review-loop:).*?/(?:lesson|miss|review)", event["comment"]["body"] or "")
        if may_command and not is_bot(event["comment"]) and (name != "issue_comment" or "pull_request" in on):
            yield from _both(on["number"])
    elif name == "merge_group" and action == "checks_requested":
        yield BotTask(TaskKind.QUEUE, "", commit=event["merge_group"]["head_sha"])
    elif name == "workflow_run":
        yield from _signal(event["workflow_run"])
    elif name == "push" and event["ref"] == f"refs/heads/{protected or event['repository']['default_branch']}":
        yield from (BotTask(TaskKind.SWEEP, "", commit=event["before"]), BotTask(TaskKind.STALE, ""))
    elif name == "workflow_dispatch" and (number := str((event.get("inputs") or {}).get("pull_request") or "")):
        yield from _both(int(number.strip().lstrip("#")))
    elif name in ("installation", "installation_repositories") and action in ("created", "added"):
        for each in event.get("repositories") or event.get("repositories_added") or ():
            yield from (BotTask(TaskKind.SWEEP, each["full_name"]), BotTask(TaskKind.STALE, each["full_name"]))
    elif name in ("schedule", "workflow_dispatch"):
        yield from (BotTask(TaskKind.SWEEP, ""), BotTask(TaskKind.STALE, ""))


def _pull_request(event: Mapping[str, Any]) -> Iterator[BotTask]:
    action, number = event["action"], event["pull_request"]["number"]
    is_retargeted = action == "edited" and "base" in (event.get("changes") or {})
    if is_retargeted or action in ("opened", "reopened", "synchronize", "ready_for_review"):
        yield from _both(number, doubts=is_retargeted)
    elif action in ("converted_to_draft", "review_request_removed"):
        yield BotTask(TaskKind.TALK, "", number=number)
    elif action == "closed" and event["pull_request"].get("merged"):
        yield BotTask(TaskKind.STALE, "")


def _signal(run: Mapping[str, Any]) -> Iterator[BotTask]:
    if run["event"] == "merge_group":
        yield BotTask(TaskKind.QUEUE, "", commit=run["head_sha"])
    elif run["event"] in _SIGNALS:
        # GitHub lists no pull request for a run from a fork, so our workflow puts the number in the run's name.
        named = re.fullmatch(r"(?i)Pull request ([1-9][0-9]{0,8})", run.get("display_title") or "")
        numbers = [int(named[1])] if named else [each["number"] for each in run.get("pull_requests") or ()]
        doubts = run["event"] != "pull_request_review_comment"
        for number in numbers or [0]:
            yield from _both(number, commit="" if number else run["head_sha"], doubts=doubts)


def _both(number: int, commit: str = "", *, doubts: bool = False) -> list[BotTask]:
    return [BotTask(TaskKind.GATE, "", 0, number, commit, doubts), BotTask(TaskKind.TALK, "", 0, number, commit)]

"""The webhook service, in real processes, on SQLite and on PostgreSQL."""

import json
import re
import shutil
import signal
import subprocess
import threading
import uuid

import pytest
from serving import Service, ask, signed, until
from storm import Storm

from core.ledger.clones import open_to_others
from lesson_files import refused
from panel.scripts import FAULTY, INJECTION, level, panel
from repos import PROJECT, Repo, Result
from review_loop.bot.events import BotTask, TaskKind
from review_loop.bot.service.database import decode_task, encode_task


@pytest.fixture
def start(hub, tmp_path):
    started = []

    def start(home=0, *options, **more):
        started.append(Service(hub, tmp_path / f"service-{home}", *options, **more))
        return started[-1]

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def shared(postgres):
    name = f"queue_{uuid.uuid4().hex}"
    subprocess.run([postgres.psql, postgres.url, "-qc", f"CREATE DATABASE {name}"], check=True)
    return f"{postgres.url.rpartition('/')[0]}/{name}"


def hold(hub, method, path):
    """The next such request waits at the hub. Gives the events that say it has come, and that let it go."""
    came, go = threading.Event(), threading.Event()
    hub.on(method, path, lambda: (came.set(), go.wait(60)))
    return came, go


def test_a_task_is_stored_and_keyed_as_earlier_versions_did():
    stored = '{"job": "gate", "repository": "Acme/shop", "installation": 7, "number": 1, "commit": "", "doubts": true}'
    task = BotTask(TaskKind.GATE, "Acme/shop", installation=7, number=1, may_revoke=True)
    assert (encode_task(task), decode_task(stored), task.queue_key) == (stored, task, "acme/shop/gate/1")
    assert decode_task('{"job": "gate", "repository": "a/b", "from_a_later_version": 1}').repository == "a/b"
    assert {kind.value: kind.lane.value for kind in TaskKind} == {
        **dict.fromkeys(("gate", "queue", "sweep"), "gate"),
        **dict.fromkeys(("talk", "stale"), "talk"),
    }


def test_each_delivery_gets_its_answer_and_a_redelivery_does_nothing(bot, hub, start, tmp_path):
    Repo(tmp_path / "service-0").write({"worker": ""})  # As an earlier version left it, for anyone to read.
    service = start()
    bot.propose()
    event = hub.event("pull_request", number=1)
    body, headers = signed("pull_request", event)
    without = {name: {x: y for x, y in headers.items() if x != name} for name in headers}
    answers = [
        (body, without["X-Hub-Signature-256"], 401),
        (*signed("pull_request", event, secret="another"), 401),
        (body + b" ", headers, 401),
        (body, headers | {"X-Hub-Signature-256": "sha256=\xe9"}, 401),
        (b"", headers | {"Content-Length": str(26 * 2**20)}, 413),
        ((b" " * 2**20 for _ in range(26)), headers, 413),
        (body, without["X-GitHub-Delivery"], 400),
        (*signed("pull_request", b"{"), 400),
        (*signed("pull_request", {"action": "opened"}), 400),
        (*signed("pull_request", event | {"installation": None}), 400),
    ]
    assert [service.post(*each[:2]) for each in answers] == [(each[2], "refused") for each in answers]
    assert service.post(*signed("ping", {"zen": "x"})) == service.post(*signed("invented", {})) == (200, "ignored")
    assert hub.log == [("GET", "/app")]
    hub.fail("GET", "/pulls/1$", 502)
    hub.rate_limit(secondary=True)
    assert service.post(body, headers) == (202, "queued")
    service.settle()
    assert (bot.status()[0], hub.comments(1)[0]["user"]["login"]) == ("pending", "review-loop[bot]")
    assert open_to_others(service.state) == []
    hub.log.clear()
    assert service.post(body, headers) == (200, "duplicate")
    service.settle()
    assert hub.writes == []
    status, health, _ = ask(service.port, "GET", "/health")
    assert (status, Result(0, json.dumps(health), "").json("service")["status"]) == (200, "ok")
    hub.review(1, "bob")
    hub.on("POST", "/statuses/", hub.callers.clear)  # The token is revoked as it is used.
    service.deliver("pull_request_review")
    service.settle()
    assert bot.status()[0] == "success"
    second = start()
    assert (second.process.wait(), "another service is using" in second.log) == (2, True)


def test_a_delivery_that_was_given_up_can_be_sent_again_and_health_tells_of_a_broken_queue(
    bot, hub, start, shared, postgres
):
    service = start(database=shared)
    bot.propose()
    hub.fail("GET", "^/repos/acme/shop$", 404, times=6)
    delivery = signed(
        "installation",
        {"action": "created", "installation": {"id": hub.installation}, "repositories": [{"full_name": "acme/shop"}]},
    )
    for status in (None, ("pending", "Still needs 1 approval")):
        assert service.post(*delivery) == (202, "queued")
        service.settle()
        assert bot.status() == status
    subprocess.run([postgres.psql, shared, "-qc", "ALTER SCHEMA dbos RENAME TO gone"], check=True)
    until(lambda: ask(service.port, "GET", "/health")[0] == 503)
    assert ask(service.port, "GET", "/backlog")[0] == 503


def test_a_newer_push_stops_the_older_review_and_a_stopped_service_loses_nothing(bot, hub, start, model):
    came, go = threading.Event(), threading.Event()

    def general(seen):
        came.set()
        go.wait(60)
        return panel(general=[INJECTION])(seen)

    model.brain = panel(general=general)
    service = start()
    bot.propose({"shop/orders.py": FAULTY}, level("low"))
    service.deliver()
    assert came.wait(60)
    for number in range(3):
        head = bot.push({"note.txt": f"{number}\n"})
        service.deliver(action="synchronize")
    until(lambda: bot.status(head))  # The gate does not wait for the model.
    service.process.terminate()
    until(lambda: "Stopping" in service.log)
    go.set()
    assert (service.process.wait(), hub.inline_comments(1)) == (0, [])
    start().settle()
    assert [each["commit_id"] for each in hub.inline_comments(1)] == [head]
    assert len(model.of("general")) == 2


def test_an_upgrade_takes_up_what_the_killed_version_was_doing(bot, hub, start, tmp_path):
    newer = tmp_path / "newer/scripts"
    shutil.copytree(PROJECT / "scripts/review_loop", newer / "review_loop")
    (newer.parent / "schemas").symlink_to(PROJECT / "schemas")
    for name, old, new in [("__init__", r'"\d+\.', '"99.'), ("bot/service/queue", r"\btext\b", "said")]:
        file = newer / f"review_loop/{name}.py"
        source, edits = re.subn(old, new, file.read_text())
        assert edits
        file.write_text(source)
    service = start()
    bot.propose()
    came, go = hold(hub, "GET", "/issues/1/comments")
    service.deliver()
    assert came.wait(60)
    until(bot.status)
    service.kill()
    go.set()
    clone = service.state / "repositories/acme/shop/.git"
    (clone / "refs/remotes/origin/main.lock").touch()
    bot.protect({"later.txt": "x\n"})
    upgraded = start(code=newer)
    upgraded.settle()
    assert "review-loop 99." in ask(upgraded.port, "GET", "/health")[1]["text"]
    assert "Risk: low" in bot.summary()


def test_a_frozen_worker_loses_its_tasks_and_says_nothing_when_it_wakes(bot, hub, start, shared):
    frozen = start(0, "--lease", 3, database=shared)
    bot.propose()
    came, go = hold(hub, "GET", "/issues/1/comments")
    frozen.deliver()
    assert came.wait(60)
    until(bot.status)
    frozen.process.send_signal(signal.SIGSTOP)
    go.set()
    start(1, database=shared).settle()
    assert "Risk: low" in bot.summary()
    hub.log.clear()
    frozen.process.send_signal(signal.SIGCONT)
    assert (frozen.process.wait(), hub.writes) == (3, [])


@pytest.mark.parametrize("workers", [1, 2], ids=["sqlite", "postgresql"])
def test_a_storm_with_kills_loses_nothing_and_doubles_nothing(hub, start, request, workers):
    database = request.getfixturevalue("shared") if workers > 1 else ""
    storm = Storm(hub, lambda home: start(home, "--lease", 6, database=database), workers)
    storm.run(deliveries=20, kills=2)
    assert storm.audit(database) == {"lost": 0, "doubled": 0, "wrong gate": 0}
    storm.sent["never-sent"] = None
    hub.log.append(("POST", "/repos/acme/shop/issues/1/comments"))
    hub.statuses_by_sha.pop(hub.pulls[1].head_sha)
    assert storm.audit(database) == {"lost": 1, "doubled": 1, "wrong gate": 1}


@pytest.mark.parametrize(
    ("name", "value", "words", "code"),
    [
        ("WEBHOOK_SECRET", "", "REVIEW_LOOP_WEBHOOK_SECRET is not set", 2),
        ("APP_ID", "1", "cannot sign in", 2),
        ("DATABASE_URL", "postgresql://me:a@hunter2@/x", "%40", 2),
        ("APP_KEY", "hunter2", "cannot sign", 2),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/x", "not PostgreSQL's", 2),
        ("DATABASE_URL", "postgresql://me:hunter2@/x?host={folder}", "cannot be used", 3),
    ],
)
def test_a_bad_setting_is_named_and_never_quoted(hub, tmp_path, monkeypatch, name, value, words, code):
    settings = {"APP_ID": "1", "APP_KEY": hub.app_key, "WEBHOOK_SECRET": "x", name: value.format(folder=tmp_path)}
    for each, given in settings.items():
        monkeypatch.setenv(f"REVIEW_LOOP_{each}", given)
    result = Repo(tmp_path).run("serve", "--port", 0, "--state", tmp_path / "state", "--api-url", hub.api_url)
    refused(result, words, code=code)
    assert "hunter2" not in result.err

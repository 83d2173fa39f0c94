"""The two SDK back ends, through the real SDKs, against a scripted server."""

import json
import signal
import subprocess
import sys
import time

import pytest

from panel.scripts import (
    INJECTION,
    LOOP,
    NAMING,
    NOTHING,
    answer,
    level,
    many_lines,
    member,
    panel,
    read_set,
    review,
    shop,
    steps,
)
from panel.shapes import faults
from panel.wires import Break, Use
from repos import PROJECT

STOPS = {"hang": "timeout", "drop": "failed", "garbage": "malformed"}
FAULTS = ("rate_limit", "overloaded", "hang", "refusal", "cut_off", "garbage", "overflow", "drop", "denied")


@pytest.fixture(params=["anthropic", "openai"])
def backend(request, model):
    model.use(request.param)
    return request.param


def request_type(backend):
    if backend == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Request
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Request
    return Request


def test_requests_agree_with_the_sdks_types(repo, model, backend):
    shop(repo, level("medium"))
    model.brain = panel(
        correctness=steps(
            Use("read_file", {"path": "shop/orders.py"}), "No JSON here.", answer(INJECTION, LOOP, NAMING)
        )
    )
    assert review(repo, "--effort", "high")["verdict"] == "changes_needed"
    assert {each.role for each in model.seen} == {"correctness", "security", "general", "tests", "validator", "triage"}
    assert [fault for each in model.seen for fault in faults(each.body, request_type(backend))] == []
    last = model.of("correctness")[-1]
    assert "8          nme.append" in last.results[0]
    assert last.body.get("reasoning_effort", last.body.get("output_config")) in ("high", {"effort": "high"})
    assert backend == "openai" or last.body["messages"][1]["content"][0]["signature"] == "signed"
    assert all(each.body.get("tools") != [] for each in model.seen)
    assert faults(last.body | {"temprature": 0}, request_type(backend)) == ["body has temprature"]
    assert faults(last.body | {"messages": [{"role": "robot", "content": ""}]}, request_type(backend))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_keeps_the_others_work_and_the_run_can_be_resumed(repo, model, backend, fault, monkeypatch):
    monkeypatch.setattr(f"{backend}._base_client.INITIAL_RETRY_DELAY", 0.01)  # With no reply, there is no Retry-After.
    shop(repo, level("medium", "timeout: 1" * (fault == "hang")))
    model.brain = panel(security=[INJECTION], tests=Break(fault))
    done = repo.run("review", "--format", "json")
    first = done.json("review")
    assert (done.code, first["verdict"], member(first, "tests")["stop"]) == (3, "incomplete", STOPS.get(fault, fault))
    assert [each["title"] for each in first["findings"]] == [INJECTION["title"]]
    assert member(first, "tests")["read"] == (7 if fault in ("refusal", "cut_off") else 0)
    stored = b"".join(file.read_bytes() for file in (repo.path / ".git/review-loop").rglob("*") if file.is_file())
    assert model.key not in done.out + done.err + stored.decode(errors="replace")
    model.brain, model.seen = panel(), []
    second = review(repo, "--resume", first["run"])
    assert (second["verdict"], second["run"], second["findings"]) == ("changes_needed", 1, first["findings"])
    assert [each.role for each in model.seen] == ["tests"]


@pytest.mark.parametrize("fault", ["rate_limit", "overloaded", "cut_off"])
def test_a_passing_fault_is_tried_again(repo, model, backend, fault):
    shop(repo, level("medium"))
    model.brain = panel(tests=lambda _: Break(fault) if len(model.of("tests")) == 1 else NOTHING)
    assert review(repo)["verdict"] == "clean"


def test_a_failing_validator_leaves_the_run_incomplete_with_the_finding_in_view(repo, model, backend):
    shop(repo, level("medium"))
    model.brain = panel(security=[INJECTION], validator=Break("overloaded"))
    assert review(repo)["counts"]["unchecked"] == 1
    shown = repo.run("review", "--resume", 1)
    assert shown.code == 3
    assert f"Not checked yet\n  R-1 shop/orders.py:2  {INJECTION['title']}" in shown.out
    model.brain = panel()
    assert review(repo, "--resume", 1)["verdict"] == "changes_needed"


def test_a_reviewer_that_keeps_stopping_is_handed_every_line(repo, model, backend):
    shop(repo, level("low", "panel: {high: [general, tests]}"), many_lines(45) | {"shop/orders.py": None})
    done = review(repo)
    assert (done["verdict"], done["coverage"]["changed"], done["coverage"]["unread"]) == ("clean", 45 * 150 + 6, 0)
    for role in ("general", "tests"):
        assert read_set(member(done, role)) == set().union(*(each.lines for each in model.of(role)))
        assert sum(each.turn == 0 for each in model.of(role)) == 2


def test_only_what_a_model_replied_after_counts_as_read(repo, model, backend):
    shop(repo, level("low", "panel: {high: [general]}"), many_lines())
    model.brain = panel(general=steps(Use("next_patches"), NOTHING, Break("rate_limit")))
    done = review(repo)
    answered = set().union(*(each.lines for each in model.seen if each.was_answered))
    assert read_set(member(done, "general")) == answered < model.seen[-1].lines
    assert done["coverage"]["unread"] == 30 * 150 - len(answered)
    assert done["coverage"]["unread_ranges"][-1] == {"path": "pkg/m029.py", "side": "added", "start": 1, "end": 150}
    model.brain, model.seen = panel(), []
    assert review(repo, "--resume", 1)["verdict"] == "clean"
    assert not answered & set().union(*(each.lines for each in model.seen))


def test_a_small_context_is_met_with_shorter_conversations(repo, model, backend):
    shop(repo, level("low", "panel: {high: [general]}"), many_lines(8))
    model.brain = lambda seen: Break("overflow") if len(seen.text) > 20_000 else NOTHING
    done = review(repo)
    assert (done["verdict"], done["coverage"]["unread"]) == ("clean", 0)
    assert read_set(member(done, "general")) == set().union(*(each.lines for each in model.seen if each.was_answered))


def test_a_server_that_drops_what_does_not_fit_is_not_believed(repo, model):
    model.use("openai")
    shop(repo, level("low", "panel: {high: [general]}"), many_lines(8))
    model.usage = lambda seen: (min(4096, len(seen.text) // 4), 5)
    assert review(repo)["verdict"] == "clean"
    taken_in = [each for each in model.seen if len(each.text) <= 4 * 4096]
    assert len(taken_in) < len(model.seen)
    assert len(set().union(*(each.lines for each in taken_in))) == 8 * 150


def test_a_local_server_needs_no_key_no_tools_and_no_price(repo, model, monkeypatch):
    model.use("openai", "my-own-model")
    monkeypatch.delenv("MODEL_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    shop(repo)
    answer_normally = model.answer
    refusal = 400, "application/json", json.dumps({"error": {"message": "my-own-model does not support tools"}})
    model.answer = lambda path, body, headers: refusal if "tools" in body else answer_normally(path, body, headers)
    model.usage = lambda _: None
    done = review(repo)
    assert (done["verdict"], done["usage"]["cost"], done["usage"]["input"]) == ("clean", None, None)
    assert "Spent: tokens unknown, cost unknown" in repo.run("ledger", "show").out
    assert "sk-for-openai" not in str([each.headers for each in model.seen])


@pytest.mark.parametrize(
    ("backend", "sign"),
    [("anthropic", signal.SIGINT), ("openai", signal.SIGTERM), ("openai", signal.SIGINT), ("openai", signal.SIGKILL)],
    indirect=["backend"],
)
def test_an_interrupted_run_keeps_its_work(repo, model, backend, sign, monkeypatch):
    shop(repo, level("medium"))
    model.brain = panel(security=[INJECTION], tests=Break("hang"))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT / "scripts"))
    command = [sys.executable, "-m", "review_loop", "review"]
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        for _ in range(3):
            next(line for line in process.stderr if line.endswith(": done\n"))
        while not model.of("tests"):
            time.sleep(0.01)
        process.send_signal(sign)
        try:
            out = process.communicate(timeout=30)[0]
        finally:
            process.kill()
    if sign != signal.SIGKILL:
        assert (process.returncode, out.startswith("INCOMPLETE")) == (3, True)
        assert "It was interrupted" in out
        assert INJECTION["title"] in out
    assert repo.run("ledger", "list", "--format", "json").json("findings")["runs"][0]["verdict"] == "incomplete"
    model.brain, model.seen = panel(), []
    assert review(repo, "--resume", 1)["verdict"] == "changes_needed"
    assert [each.role for each in model.seen] == ["tests", "validator"]

"""What the environment sends to a model's server, and what the receipt says of a server's limits."""

import json

import pytest

from loop import run
from panel.ledgers import added, export
from panel.scripts import INJECTION, NOTHING, level, many_lines, member, panel, review, shop
from panel.wires import Break

AMBIENT = {
    "OPENAI_API_KEY": "ambient-key",
    "OPENAI_ADMIN_KEY": "ambient-admin",
    "OPENAI_ORG_ID": "ambient-org",
    "OPENAI_PROJECT_ID": "ambient-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: ambient-1\nauthorization: Bearer ambient-2\ncontent-type: ambient/3",
}


def headers(seen):
    return {name.lower(): value for name, value in seen.headers.items()}


def set_all(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_openais_variables_reach_no_other_server(repo, model, monkeypatch, backend):
    model.use(backend)
    set_all(monkeypatch, AMBIENT | {"OPENAI_BASE_URL": f"{model.url}/gateway"})
    assert review(shop(repo))["verdict"] == "clean"
    for each in model.seen:
        assert "ambient" not in str(each.headers)
        assert (headers(each)["authorization"], "gateway" in each.path) == (f"Bearer {model.key}", False)


def test_openais_variables_reach_the_server_that_they_are_for(repo, model, monkeypatch):
    model.use("openai")
    set_all(monkeypatch, {"OPENAI_BASE_URL": f"{model.url}/v1/", "OPENAI_CUSTOM_HEADERS": "X-Gateway: ours"})
    review(shop(repo))
    assert {headers(each)["x-gateway"] for each in model.seen} == {"ours"}


def test_a_key_does_not_follow_a_base_url_that_another_program_set(repo, model, monkeypatch):
    set_all(monkeypatch, {"MODEL_API_KEY": model.key, "OPENAI_BASE_URL": f"{model.url}/v1"})
    done = shop(repo).run("review")
    assert (done.code, model.seen, "set MODEL_BASE_URL" in done.err) == (3, [], True)


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_a_server_on_this_machine_is_not_reached_through_a_proxy(repo, model, monkeypatch, backend):
    model.use(backend)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    set_all(monkeypatch, dict.fromkeys(("http_proxy", "HTTP_PROXY"), model.url))
    review(shop(repo))
    assert {each.path.startswith("/v1/") for each in model.seen} == {True}  # A proxy is sent the whole URL.


def refuse_tools(model):
    reply = model.answer
    refusal = 400, "application/json", json.dumps({"error": {"message": "this model does not support tools"}})
    model.answer = lambda path, body, headers: refusal if "tools" in body else reply(path, body, headers)
    return reply


def without_tools(document):
    return [each["name"] for each in document["seats"] if not each["had_tools"]]


def test_a_member_with_no_tools_is_named_after_a_resume_a_rereview_and_an_import(repo, model, tmp_path):
    model.use("openai")
    shop(repo, level("high", "panel: {high: [security, tests]}"))
    with_tools = refuse_tools(model)
    model.brain = panel(security=[INJECTION], tests=Break("denied"))
    assert without_tools(review(repo)) == ["security", "validator"]
    model.answer, model.brain = with_tools, panel()
    assert without_tools(review(repo, "--resume", 1)) == ["security", "validator"]
    assert without_tools(review(repo)) == ["security", "validator"]
    shown = " ".join(repo.run("ledger", "show").out.split())
    assert "Had no tools, so could look nothing up: security, validator." in shown.partition("Route")[0]
    assert shown.partition("Receipt")[2].count("It had no tools") == 2
    (tmp_path / "export.json").write_text(json.dumps(export(repo)))
    other = repo.clone(tmp_path / "other")
    added(other, tmp_path / "export.json")
    assert without_tools(run(other, "dashboard", "dashboard")["run"]["review"]) == ["security", "validator"]
    assert without_tools(review(repo, "--fresh")) == []


def test_a_program_that_never_fetches_the_tools_is_named(repo, tmp_path, monkeypatch):
    shop(repo, level("high", "panel: {high: [security]}"))
    result = json.dumps({"result": NOTHING, "subtype": "success", "modelUsage": {}})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").write_text(f"#!/bin/sh\ncat > /dev/null\necho '{result}'\n")
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    done = review(repo, "--backend", "claude")
    assert (done["verdict"], without_tools(done)) == ("clean", ["security"])


def test_a_server_that_drops_the_oldest_messages_is_not_believed(repo, model):
    model.use("openai")
    shop(repo, level("low", "panel: {high: [general]}"), many_lines(8))
    model.usage = lambda seen: (min(len(model.seen[0].text), len(seen.text)) // 3 + 100, 5)
    assert member(review(repo), "general")["stop"] == "done"
    whole = [each for each in model.seen if len(each.text) <= len(model.seen[0].text)]
    assert len(whole) < len(model.seen)
    assert len(set().union(*(each.lines for each in whole))) == 8 * 150

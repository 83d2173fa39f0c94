"""Starting, paying for, replaying and withholding runs."""

import json
import shutil

import pytest

from lesson_files import refused
from loop import run, step
from panel.scripts import (
    FAULTY,
    INJECTION,
    LOOP,
    NAMING,
    NOTHING,
    finding,
    level,
    many_lines,
    member,
    panel,
    review,
    shop,
)
from panel.wires import Break


def test_with_no_back_end_it_gives_the_route_and_the_fix(repo):
    shop(repo)
    shown, done = repo.run("review"), review(repo)
    assert json.dumps(done["usage"]["cost"]) == "0"
    assert (done["verdict"], done["run"], done["level"], done["coverage"]["unread"]) == (
        "incomplete",
        None,
        "medium",
        7,
    )
    assert "MEDIUM: needs 1 approval" in shown.out
    assert all(way in shown.err for way in ("ANTHROPIC_API_KEY", "MODEL_BASE_URL", "--backend claude", "skill"))
    assert not (repo.path / ".git/review-loop").exists()


@pytest.mark.parametrize(
    ("backend", "settings", "said"),
    [
        ("anthropic", {}, "has no key"),
        ("anthropic", {"ANTHROPIC_API_KEY": "sk-\u201cpasted\u201d"}, "a character that no key has"),
        ("openai", {"MODEL_BASE_URL": "localhost:1"}, "is not a URL"),
        ("openai", {"MODEL_BASE_URL": "http://127.0.0.1:1"}, "model is not named"),
        ("codex", {}, "`codex` is not on PATH"),
    ],
)
def test_a_back_end_says_what_it_lacks(repo, monkeypatch, tmp_path, backend, settings, said):

    shop(repo)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    for name, value in (settings | {"PATH": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    assert said in review(repo, "--backend", backend)["error"]["fault"]


def test_an_empty_change_is_clean_and_calls_no_model(repo, model):
    repo.commit({"a.py": ""})
    done = review(repo)
    assert (done["verdict"], done["empty"], model.seen) == ("clean", True, [])
    assert repo.run("review").out.startswith("Nothing was compared")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--resume 9", "no run 9"),
        ("--replay 9", "no run 9"),
        ("--resume 1 --model x", "--model does not go with --resume"),
        ("--replay 1 --base main", "--base does not go with --replay"),
        ("--backend host --budget 1", "--budget does not go with --backend host"),
        ("--second gemini", "--second cannot be"),
        ("--budget nan", "not a number"),
        ("--prompts shop", "holds no prompt"),
    ],
)
def test_bad_usage(repo, model, arguments, said):
    refused(shop(repo).run("review", *arguments.split()), said)


def test_a_dry_run_calls_nothing_and_is_near_what_is_then_sent(repo, model):
    shop(repo, level("medium"), many_lines(12))
    guess = run(repo, "review-estimate", "review", "--dry-run")
    assert (model.seen, (repo.path / ".git/review-loop").exists(), guess["cost"] > 0) == ([], False, True)
    done = review(repo)
    for each in guess["reviewers"]:
        used = member(done, each["seat"])["usage"]
        assert (each["requests"], each["lines"]) == (used["turns"], 1800)
        assert used["input"] < each["input"] < 1.5 * used["input"]
    assert run(repo, "review-estimate", "review", "--dry-run")["tokens"] == 0
    assert run(repo, "review-estimate", "review", "--dry-run", "--model", "mine")["cost"] is None


def test_cost_counts_cached_tokens_at_their_own_rates(repo, model):
    prices = "prices: {mine: {input: 1, output: 10, cached: 0.1, cache_written: 2}}"
    shop(repo, level("high", f"panel: {{high: [general]}}, {prices}"))
    model.usage = lambda _: (1000, 100, 5000, 2000)
    used = review(repo, "--model", "mine")["usage"]
    assert (used["input"], used["cached"], used["output"], used["cost"]) == (8000, 5000, 100, 0.0065)
    assert review(repo, "--model", "claude-sonnet-4-5")["usage"]["cost"] == 0.0135  # At $3, $15, $0.30 and $3.75.
    assert review(repo, "--model", "other")["usage"]["cost"] is None


@pytest.mark.parametrize(("flag", "small", "field"), [("--budget", 0.06, "cost"), ("--budget-tokens", 45_000, "input")])
def test_a_budget_stops_the_run_as_incomplete_until_it_is_raised(repo, model, flag, small, field):
    shop(repo, level("medium"), many_lines(12))
    done = review(repo, flag, small)
    assert (done["verdict"], "budget" in {each["stop"] for each in done["seats"]}) == ("incomplete", True)
    assert 0 < done["usage"][field] <= small
    assert review(repo, "--resume", 1)["usage"][field] <= small
    assert review(repo, "--resume", 1, flag, small * 20)["verdict"] == "clean"


@pytest.mark.parametrize("backend", ["anthropic", "openai"])
def test_long_replies_cannot_pass_the_budget(repo, model, backend):
    model.use(backend, "claude-opus-5-5")
    shop(repo, level("high"))

    def allowed(seen):
        return seen.body.get("max_tokens") or seen.body["max_completion_tokens"]

    model.usage = lambda seen: (len(seen.text) // 4, min(5000, allowed(seen)))
    model.brain = lambda seen: NOTHING if allowed(seen) > 5000 else Break("cut_off")
    done = review(repo, "--budget", 0.15)
    assert ({each["stop"] for each in done["seats"]}, 0.1 < done["usage"]["cost"] <= 0.15) == ({"done", "budget"}, True)


def test_where_no_tokens_are_counted_the_estimates_stand_across_resumes(repo, model):
    model.use("openai")
    shop(repo, level("medium"), many_lines(12))
    model.usage = lambda _: None
    review(repo, "--budget-tokens", 45_000)
    review(repo, "--resume", 1)
    assert 0 < sum(len(each.text) // 4 for each in model.seen) < 45_000


def test_a_budget_in_dollars_needs_a_price(repo, model):
    shop(repo, level("medium", "budget: 1"))
    assert "price of mine is unknown" in review(repo, "--model", "mine")["error"]["fault"]
    assert model.seen == []


def test_a_replay_has_the_same_change_and_is_compared(repo, model, tmp_path):
    shop(repo, level("medium"), {"a.txt": "a\n"})
    repo.write({"shop/orders.py": FAULTY})
    model.brain = panel(security=[INJECTION, LOOP])
    first, asked = review(repo), model.of("security")[0]
    repo.git("checkout", "-qf", "main")
    repo.git("branch", "-qD", "feature")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    (tmp_path / "security.md").write_bytes(
        b"\xef\xbb\xbf---\r\nname: x\r\n---\r\n# Your role: security\r\nNEW WORDS\r\n"
    )
    model.brain, model.seen = panel(security=[finding(title="The name allows SQL injection"), NAMING]), []
    second = review(repo, "--replay", 1, "--prompts", tmp_path, "--model", "small")
    assert model.of("security")[0].lines == asked.lines
    assert "\n# Your role: security\nNEW WORDS\n\n# Your answer" in model.of("security")[0].text
    compared = second["comparison"]
    assert (compared["both"], [x["id"] for x in compared["gone"]], compared["new"]) == (
        [["F-1", "F-3"]],
        ["F-2"],
        ["F-4"],
    )
    assert [member(first, x)["prompt"] == member(second, x)["prompt"] for x in ("security", "tests")] == [False, True]
    assert "only then: F-2" in repo.run("review", "--resume", 2).out


def test_nothing_is_shown_while_an_apprentice_reads(repo, model):
    shop(repo)
    step(repo, "start")
    model.brain = panel(security=[INJECTION])
    commands = [
        "review",
        "review --resume 1 --format sarif",
        "review --replay 1",
        "review --backend host",
        "ledger show",
    ]
    commands += ["ledger list", "ledger export", "ledger miss shop/orders.py:2 --title SQL", "panel next 2/security"]
    for command in commands:
        shown = repo.run(*command.split())
        assert "apprentice" in shown.out + shown.err
        assert [x for x in ("injection", "validator", "changes") if x in (shown.out + shown.err).lower()] == []
    assert review(repo, "--resume", 1)["withheld"]
    step(repo, "submit", "I found nothing.")
    assert step(repo, "next")["item"]["title"] == INJECTION["title"]


def test_an_unfinished_panel_is_not_an_agents_review_for_an_apprentice(repo, model):
    shop(repo)
    model.brain = panel(others=Break("denied"))
    review(repo)
    step(repo, "start")
    step(repo, "submit", "I found nothing.")
    assert step(repo, "next")["awaits_agent"]

"""The host back end: seats that sub-agents fill through `panel`."""

import re
import shlex

import pytest

from hosts.agent import commands, load, set_up_with_hooks
from hosts.drivers import ClaudeCode, Codex
from lesson_files import refused
from loop import run
from panel.scripts import INJECTION, LOOP, NOTHING, answer, level, many_lines, member, outcome, read_set, review, shop
from panel.wires import Seen

ALONE = level("high", "panel: {high: [security]}")


def step(repo, *arguments, stdin=None):
    return run(repo, "panel", "panel", *arguments, stdin=stdin)


def pages(repo, name):
    found = [step(repo, "next", name)]
    while "panel next" in found[-1]["next"]:
        found.append(step(repo, "next", name, "--after", found[-1]["receipt"]))
    return found


def submit(repo, name, text, page):
    return step(repo, "submit", name, "-", "--after", page["receipt"], stdin=text)


def lines_in(text):
    return Seen("", {}, {}, text, [], 0).lines


def test_reviewers_then_the_validator_then_the_report(repo):
    shop(repo, ALONE)
    begun = review(repo, "--backend", "host")
    assert begun["waiting"] == [{"seat": "security", "command": "review-loop panel next 1/security"}]
    (page,) = pages(repo, "1/security")
    assert step(repo, "read", "1/security", "shop/orders.py:6")["text"].endswith("6      nme = []")
    assert step(repo, "search", "1/security", "--nothing")["text"] == "No line holds that text."
    assert step(repo, "tests", "1/security", "shop/orders.py")["text"].startswith("None")
    assert "Look up" in step(repo, "description", "1/security")["text"]
    refused(repo.run("panel", "read", "1/security", "../x"), "Refused")
    refused(repo.run("panel", "submit", "1/security"), "there is no answer in")
    refused(repo.run("panel", "submit", "1/security", "-", stdin="Looks good."), "holds no JSON object")
    repo.write({".review-loop/answers/1-security.json": f"\ufeff```json\r\n{answer(INJECTION, LOOP)}\r\n```"})
    assert step(repo, "submit", "1/security", "--after", page["receipt"])["receipt"] is None
    assert [each["seat"] for each in review(repo, "--resume", 1)["waiting"]] == ["validator"]
    (page,) = pages(repo, "1/validator")
    assert (
        "Nothing was recorded" in (page := submit(repo, "1/validator", outcome("rejected"), {"receipt": "x"}))["text"]
    )
    assert LOOP["title"] in (page := submit(repo, "1/validator", outcome(), page))["text"]
    assert submit(repo, "1/validator", outcome("rejected"), page)["receipt"] is None
    assert repo.run("ledger", "show").out.startswith("INCOMPLETE")
    done = review(repo, "--resume", 1)
    assert (done["verdict"], done["counts"]["rejected"], done["usage"]["cost"]) == ("changes_needed", 1, None)
    assert "nothing left" in step(repo, "next", "1/security")["text"]
    for typed, said in [("security", "is not a panel member"), ("1/style", "no member"), ("7/security", "no run 7")]:
        refused(repo.run("panel", "next", typed), said)


def test_a_page_is_read_only_once_its_receipt_comes_back(repo):
    shop(repo, ALONE, many_lines(6))
    review(repo, "--backend", "host")
    first = step(repo, "next", "1/security")
    again = step(repo, "next", "1/security", "--after", "guessed")
    assert again["text"].endswith(first["text"])
    early = step(repo, "submit", "1/security", "-", stdin=NOTHING)
    assert early["text"].endswith(first["text"])
    assert review(repo, "--resume", 1)["coverage"]["unread"] == 900
    second = submit(repo, "1/security", NOTHING, early)
    done = review(repo, "--resume", 1)
    assert (done["verdict"], read_set(member(done, "security"))) == ("incomplete", lines_in(first["text"]))
    assert min(lines_in(second["text"])) > max(lines_in(first["text"]))


def test_a_large_change_takes_several_sub_agents_and_no_page_is_long(repo):
    shop(repo, ALONE, many_lines(33))
    done, rounds, seen = review(repo, "--backend", "host"), 0, []
    while done["waiting"]:
        seen += pages(repo, "1/security")
        submit(repo, "1/security", NOTHING, seen[-1])
        done, rounds = review(repo, "--resume", 1), rounds + 1
    assert (done["verdict"], rounds, max(len(each["text"].encode()) for each in seen) <= 9_000) == ("clean", 2, True)
    assert read_set(member(done, "security")) == set().union(*(lines_in(each["text"]) for each in seen))


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_skill_runs_in_each_host_and_no_page_is_cut(start, source, repo, kind):
    shop(repo, ALONE, many_lines(3))
    host, said, skill = start(kind), [], "review-loop:review-panel"
    set_up_with_hooks(host, source)

    def script(request):
        first = commands((yield from load(host, skill, request)))[0]
        line = re.search(r"`(python3 .* panel next \S+)`", (yield host.command(first)).result)[1]
        while " submit " not in line:
            said.append((yield host.command(line)).result)
            line = re.findall(r"`(python3 [^`]+)`", said[-1])[-1]
        file = shlex.join(shlex.split(re.search(r"JSON object to (.*), and run", said[-1])[1]))
        yield host.command(f"echo '{NOTHING}' > {file} && {line}")

    host.turn(f"{f'${skill} ' * (kind is Codex)}Review this.", script, repo.path)
    done = review(repo, "--resume", run(repo, "findings", "ledger", "list")["runs"][-1]["number"])
    assert (done["verdict"], member(done, "security")["family"]) == (
        "clean",
        {ClaudeCode: "anthropic", Codex: "openai"}[kind],
    )
    assert (len(said) > 1, len(lines_in("\n".join(said)))) == (True, 450)

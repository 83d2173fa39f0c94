"""With a scripted model, so these prove plumbing only."""

import json

import pytest

from panel.scripts import FAULTY, INJECTION, ORDERS, finding, panel, shop
from panel.wires import Break
from repos import Repo
from scorecard.sets import CASES, GOOD, golden, own, saved, score

LABEL = {
    "text": "Pasting the name into the query allows SQL injection",
    "severity": "blocker",
    "path": "shop/orders.py",
    "start": 2,
}


def test_one_prompt_on_an_openai_endpoint(tmp_path, model):
    model.use("openai")
    model.brain = lambda seen: (
        Break("cut_off") if "open(" in seen.text else GOOD["cache-the-rate-lookup"] * ("CACHE" in seen.text)
    )
    folder = golden(Repo(tmp_path))
    folder.write({"prompt.md": "Be brief."})
    card = score(folder, "--prompt-file", "prompt.md", "--runs", 1, code=3)
    assert (card["reviewer"]["name"], card["recall"]) == ("openai gpt-6-luna", 0.5)
    assert [(x["case"], x["why"]) for x in card["failed"]] == [("read-the-report", "cut off: length")]
    assert card["per_case"]["cost"] > 0
    assert len(model.seen) == 4
    assert all("Be brief." in x.text and "KeyError" not in x.text for x in model.seen)


def test_a_model_as_the_judge(tmp_path, model):
    model.use("openai")
    folder, said = (
        golden(Repo(tmp_path), CASES[:1]),
        {"1": "The cache needs a docstring\nIt blows up for unseen currencies"},
    )
    for answer in ("Yes.", '{"matches": [{"label": 1, "comment": 3}]}'):
        model.brain = lambda seen, answer=answer: answer
        assert "judge" in saved(folder, said, "--judge", "openai", code=3)["failed"][0]["why"]
    model.brain = lambda seen: '{"matches": [{"label": 1, "comment": 2}]}'
    assert saved(folder, said)["recall"] == 0
    for _ in range(2):
        card = saved(folder, said, "--judge", "openai")
        assert (card["recall"], card["precision"], card["matcher"]) == (1, 0.5, "judged by gpt-6-luna")
    assert len(model.seen) == 3


@pytest.mark.parametrize("form", ["commits", "diff on a base", "diff"])
def test_the_panel_on_a_case_leaves_the_ledger_alone(repo, model, form):
    shop(
        repo,
        {"shop/orders.py": ORDERS + "\n" * 9 + "def untouched(): ...\n"},
        {"shop/orders.py": FAULTY + "\n" * 9 + "def untouched(): ...\n"},
    )
    base, head, diff = repo.git("rev-parse", "main"), repo.git("rev-parse", "HEAD"), repo.git("diff", "main")
    case = {"commits": {"base": base, "head": head}, "diff on a base": {"base": base, "head": "f" * 40, "diff": diff}}
    own(repo, {"id": "a", "labels": [LABEL], **case.get(form, {"diff": diff})})
    model.brain = panel(others=[INJECTION])
    card = score(repo, "--runs", 2)
    assert (card["verdict"], card["reviews"][1]["matches"][0]["place"]) == ("post", "same")
    assert card["per_case"]["cost"] > 0
    assert len(model.of("validator")) == 2  # The second run carried nothing over.
    assert any("Only the lines of this diff" in x.text for x in model.seen) == (form == "diff")
    assert not any(LABEL["text"] in x.text for x in model.seen)
    assert repo.run("ledger", "list", "--format", "json").json("findings")["runs"] == []


def test_the_panel_on_fragments_with_no_repository(tmp_path, model):
    found = finding(1, "rate = CACHE[code]", GOOD["cache-the-rate-lookup"], path="fragment")
    model.brain = panel(
        others=lambda seen: json.dumps({"findings": [found]}) if "CACHE" in seen.text else Break("denied")
    )
    card = score(golden(Repo(tmp_path), CASES[:2]), "--runs", 1, code=3)
    assert card["recall"] == 1
    assert "incomplete (denied" in card["failed"][0]["why"]
    assert model.key not in json.dumps(card)


def test_with_no_model_nothing_is_scored(tmp_path):
    done = golden(Repo(tmp_path)).run("score", "golden.json")
    assert (done.code, done.out, "MODEL_BASE_URL" in done.err) == (3, "", True)

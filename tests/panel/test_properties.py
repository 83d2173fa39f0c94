"""Seeded properties of the cutting of patches and the reading of answers, and the prompts' own rules."""

import json
import random
import re

import pytest
import yaml

from panel.scripts import INJECTION, NOTHING, answer
from repos import PROJECT
from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.core.models.answers import MalformedAnswer
from review_loop.panel.answers import read_findings, read_outcome
from review_loop.panel.inputs.chunks import escape_invisible, split_patch
from review_loop.panel.members import ROLES

PARTS = ["", "a", "b = 1", "\t", "\r", "\u2028", "\x1b", "\U0001f600" * 700, "x" * 2500, "=== y ===", "7+ z", "&"]


@pytest.mark.parametrize("seed", range(5))
def test_the_pieces_of_any_file_are_small_and_hold_each_changed_line_whole(seed):
    chance = random.Random(seed)
    for _ in range(20):
        old, new = (
            tuple("".join(chance.choices(PARTS, k=chance.randrange(3))) for _ in range(chance.randrange(30)))
            for _ in "ab"
        )
        file = FileChange(
            "f", None, FileStatus.MODIFIED, FileForm.TEXT, "100644", "100644", old, new, find_hunks(old, new)
        )
        shown = {}
        for part in split_patch(file):
            assert len(part.text.encode()) < 4100
            for line in part.text.splitlines()[1:] if part.rows else ():
                number, sign, joint, text = re.fullmatch(r"(\d+)(.)(.)(.*)", line).groups()
                shown[sign, int(number)] = (shown[sign, int(number)] if joint == "&" else "") + text
        wanted = {
            (sign, n): escape_invisible(x)
            for sign, lines in (("+", file.added()), ("-", file.removed()))
            for n, x in lines
        }
        assert {key: text for key, text in shown.items() if key[0] != " "} == wanted


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "Here it is:\n```json\n{}\n```\nThat is all.",
        "My answer: {}",
        f'<think>\n{NOTHING}\n{{"findings": [ hmm\n</think>\n{{}}',
        f"{{}}\n{NOTHING}",
        'The code has {"a": 1} and {"b" in it.\r\n{}\r\n',
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_an_answer_is_found_however_it_is_dressed(form, indent):
    loose = INJECTION | {"severity": "Blocker", "end": None, "lessons": None, "extra": 1}
    found = read_findings(form.replace("{}", json.dumps({"findings": [loose]}, indent=indent)))
    assert ([(each.title, each.end, each.severity) for each in found.findings], found.problem) == (
        [(INJECTION["title"], 2, "blocker")],
        "",
    )


def test_a_damaged_answer_never_passes_for_an_empty_one():
    chance, whole = random.Random(1), answer(INJECTION)
    for _ in range(300):
        at = chance.randrange(len(whole))
        damaged = (
            whole[:at]
            + chance.choice(["", '"', "}", "\n", "[", "\\", "NaN"])
            + whole[at + chance.choice([1, 5, 999]) :]
        )
        found = read_findings(damaged)
        assert found.findings or found.problem
        with pytest.raises(MalformedAnswer):
            read_outcome(damaged)
    assert read_findings(f"{NOTHING}\n{whole[:-1]}").problem
    assert read_findings('{"a":' * 100_000).problem


def test_each_role_is_an_agent_that_the_config_can_name():
    schema = json.loads((PROJECT / "schemas/config.schema.json").read_bytes())
    assert schema["properties"]["review"]["properties"]["panel"]["properties"]["low"]["items"]["else"]["enum"] == list(
        ROLES
    )
    for role in (*ROLES, "validator"):
        fields = yaml.safe_load((PROJECT / f"agents/{role}.md").read_text(encoding="utf-8").split("---\n")[1])
        assert (fields["name"], list(fields)) == (role, ["name", "description", "tools"])

"""The shapes in which teams write rules for other tools, and in which spreadsheets save them."""

import csv
import io
import json
import random

import pytest

from lesson_files import refused
from lessons.importing.test_import import draft_fields, import_files, reasons
from review_loop.lessons.importing.split_rules import split_rules

BUGBOT = """\
# Review rules

## Money

### Amounts Are Whole Cents (`whole-cents`)

The bank refuses fractions.

Rounding happens once, at the end.

### 2. Never refund twice

- **Why:** it happened in May.
- **Fix:** take the lock.

### Retry storms

Back off between tries.

#### Bad

```python
while True: send()
```

## Never trust the client's total

### Use the clock that is passed in

## Style

- Keep functions short.
- Prefer early returns.

## Don't flag (known to be fine)

- Long lines
- Short names
"""


def test_each_heading_that_is_a_rule_is_one_draft_with_its_body(repo):
    repo.write({".cursor/BUGBOT.md": BUGBOT})
    done = import_files(repo, ".cursor")
    quotes = {draft["title"]: draft["source"]["quote"] for draft in done["drafts"]}
    endings = {
        "Amounts Are Whole Cents": "fractions.\n\nRounding happens once, at the end.",
        "Never refund twice": "in May.\n- **Fix:** take the lock.",
        "Retry storms": "send()\n```",
        "Never trust the client's total": "total",
        "Use the clock that is passed in": "passed in",
        "Style: Keep functions short": "short.",
        "Style: Prefer early returns": "returns.",
        "Don't flag (known to be fine): Long lines": "lines",
        "Don't flag (known to be fine): Short names": "names",
    }
    assert (list(quotes), done["left_out"]) == (list(endings), [])
    assert [title for title, ending in endings.items() if not quotes[title].endswith(ending)] == []


@pytest.mark.parametrize(
    "rule",
    [
        "Never call `fetch` directly. Use:\n- `get`\n- `post`",
        "Never call `fetch` directly.\n\n**Use:**\n\n1. `get`\n2. `post`",
        "Never call `fetch` directly\nUse:\n* `get`\n* `post`",
        "For requests, use:\n- `get` to read.\n- `post` to write.",
        "1. Never call `fetch` directly. The wrappers are:\n- `get`\n- `post`",
        "- Never call `fetch` directly. Use:\n  - `get`\n  - `post`",
        "- Never call `fetch` directly. Use:\n- `get`\n - `post`",
        "Never call `fetch` directly. Write:\n\n    get(url)\n    post(url)",
        "Never call `fetch` directly. Write:\n```js\nget(url)\n```\nInstead:\n```js\npost(url)\n```",
        "Every request goes through one of:\n- `get`\n- `post`",
        "If a change calls `fetch`, then:\n- Add a bug about `get`.\n- Add the label `post`.",
        "Rufe `fetch` nie direkt auf. Stattdessen:\n- `get`\n- `post`",
    ],
)
def test_a_rule_stays_with_the_list_or_code_that_it_leads_into(rule):
    first, second = split_rules(f"## Network\n\n{rule}\n\nTimeouts are set by the caller.\n")
    assert ("get" in first.text, "post" in first.text, second.text) == (True, True, "Timeouts are set by the caller.")


@pytest.mark.parametrize("label", ["Never:", "Do not use:", "When you review a migration, check the following:"])
def test_a_list_of_rules_is_still_split(label):
    items = ["Keep it reversible.", "Add no lock."] if len(label) > 20 else ["`eval`", "`exec`"]
    rules = split_rules("\n- ".join([label, *items]))
    assert [(rule.lead_in, rule.text) for rule in rules] == [(label, item) for item in items]


def test_no_word_is_lost_however_blocks_follow_each_other():
    chance = random.Random(16)
    shapes = ["## Topic {}", "### Never do {}", "- {} is one", "1. Use {}:", "Use {}:", "{} holds.", "```\n{}\n```"]
    for _ in range(300):
        blocks = [chance.choice(shapes).format(f"w{number}x") for number in range(chance.randint(1, 9))]
        kept = " ".join(f"{rule.heading} {rule.lead_in} {rule.text}" for rule in split_rules("\n\n".join(blocks)))
        lost = [block for number, block in enumerate(blocks) if f"w{number}x" not in kept]
        assert [block for block in lost if not block.startswith("## Topic")] == [], blocks


def test_greptiles_rules_become_drafts_with_their_scopes(repo):
    old = {
        "strictness": 2,
        "instructions": "Keep handlers thin and small.\n\nNever log a card number.",
        "customContext": {
            "rules": [{"rule": "Amounts are in whole cents", "scope": ["pay/**", "*.sql"]}, "Name each magic number"],
            "other": [{"content": "The shop has one currency", "scope": "shop/**"}],
            "files": [{"path": "docs/style.md", "description": "Our style"}],
        },
    }
    new = {
        "rules": [
            {"id": "a", "rule": "Do not flag long lines here", "scope": ["src/**"], "severity": "low"},
            {"rule": "Each route checks its user"},
            {"rule": "Tabs are used everywhere", "enabled": False},
        ]
    }
    rules = "## Use the shared client\n\nIt retries.\n"
    repo.write({"greptile.json": json.dumps(old, indent=1), "api/.greptile/config.json": json.dumps(new)})
    repo.write({"api/.greptile/rules.md": rules})
    done = import_files(repo, ".")
    assert draft_fields(done, "title", "kind", "scope") == [
        ("Do not flag long lines here", "exception", ["/api/src/**"]),
        ("Each route checks its user", "convention", ["/api/"]),
        ("Use the shared client", "convention", ["/api/"]),
        ("Keep handlers thin and small", "convention", ["**"]),
        ("Never log a card number", "convention", ["**"]),
        ("Amounts are in whole cents", "convention", ["pay/**", "*.sql"]),
        ("Name each magic number", "convention", ["**"]),
        ("The shop has one currency", "convention", ["shop/**"]),
    ]
    assert done["drafts"][5]["source"]["text"] == "greptile.json:7"
    assert [why[:26] for why in reasons(done).values()] == ["it is turned off", "it points to docs/style.md"]
    repo.write({"greptile.json": '{"rules": [}'})
    refused(repo.run("lessons", "import", "greptile.json"), "not JSON")


def test_a_spreadsheets_csv_reads_as_the_export_does(repo):
    header = ["Learning", "Repository", "File", "Pull Request", "Created By", "Usage"]
    rows = [
        ['Totals are "exact"; we\tcheck, twice.\nAlways.', "shop", "", "8", "dana", "5"],
        ["Total must include the tax", "shop", "", "9", "lee", "3"],
    ]

    def drafts(name, delimiter=",", above=(), below=()):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([*above, header, *rows, *below])
        repo.write({name: text.getvalue()})
        return [(x["id"], x["source"]["quote"], x["ask"]) for x in import_files(repo, name)["drafts"]]

    clean = drafts("clean.csv")
    assert [quote for _, quote, _ in clean] == [row[0] for row in rows]
    assert drafts("a.csv", ";", [["sep=", ""]], [["Total", "", "", "", "", "8"]]) == clean
    assert drafts("b.tsv", "\t", [["Learning"], ["Exported, in May"], []], [[], ["Grand total: 2"]]) == clean
    assert drafts("c.txt", ";", [["Team learnings"]], [["TOTAL", "2", "", "17"], ["Exported on 1 May 2026"]]) == clean
    assert drafts("d.csv", "|", below=[header, ["", "Total", "", "", "", "8"]]) == clean
    assert reasons(import_files(repo, "a.csv")) == {"a.csv:6": "it is a total or a footer"}


def test_a_heading_over_only_examples_is_the_rule():
    (rule,) = split_rules("## Time zones\n\n**Bad:** `now()`\n\n**Good:** `utcnow()`\n")
    assert (rule.heading, rule.is_headline) == ("Time zones", True)


@pytest.mark.parametrize("name", ["learnings.txt", "learnings.csv"])
def test_text_with_tabs_is_read_as_a_spreadsheet_saves_it(repo, name):
    repo.write({name: "Learning\tRepository\r\nPrices are in \u20ac\trepo\r\n".encode("utf-16")})
    assert [draft["title"] for draft in import_files(repo, name)["drafts"]] == ["Prices are in \u20ac"]

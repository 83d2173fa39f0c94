import random

import pytest

from lesson_files import FILE, PATH, STATEMENT, lesson, refused
from review_loop.lessons.importing.rule_files import read_globs
from review_loop.lessons.importing.wording import guess_kind, normalised_words

COPILOT = ".github/copilot-instructions.md"
RULES = """\
# Rules

You are an expert in Python.

<!-- Ask Dana before editing this. -->

## Money

- Keep every amount in **cents**. Floats drift.
  - Also in tests.
- The export is slow on purpose.

```python
sleep(1)
```

Never:

1. log a card number

## Do not flag

* Long lines in generated files

@docs/more.md
"""
SHORT = "Learning,Repository,File,Pull Request,URL,Created By,Created At,Updated At\n"
LEARNINGS = f"""\
{SHORT}"Totals are ""exact"", by design.
The bank checks them.",shop,{PATH},88,https://example.com/pull/88,dana,x,y
The old cart needs a lock.,shop,cart/old.py,,,coderabbitai[bot],x,y
"Applies to **/*.{{ts,tsx}} : Use named exports",shop,.cursorrules,0,,CR,x,y
The site uses tabs.,site,web/index.html,3,,kim,x,y
,shop,,,,,,
"""


def import_files(repo, *arguments, **where):
    result = repo.run("lessons", "import", *arguments, "--format", "json", **where)
    assert result.code == 0, result.err
    return {**result.json("lessons-import"), "warnings": result.err}


def draft_fields(document, *fields):
    return [tuple(draft[field] for field in fields) for draft in document["drafts"]]


def reasons(document):
    return {each["where"]: each["why"] for each in document["left_out"]}


def nygard(title, status, decision="We will."):
    return f"# {title}\n\nDate: 2026-01-02\n\n## Status\n\n{status}\n\n## Context\n\nSo.\n\n## Decision\n\n{decision}\n"


def test_each_rule_is_a_draft_or_is_said_to_be_left_out(repo):
    repo.write({COPILOT: RULES})
    done = import_files(repo, COPILOT)
    assert draft_fields(done, "title", "kind", "scope") == [
        ("Keep every amount in cents", "convention", ["**"]),
        ("The export is slow on purpose", "decision", ["**"]),
        ("Never: log a card number", "convention", ["**"]),
        ("Do not flag: Long lines in generated files", "exception", ["**"]),
    ]
    quotes = [draft["source"]["quote"] for draft in done["drafts"]]
    assert ("Also in tests" in quotes[0], "sleep(1)" in quotes[1]) == (True, True)
    assert list(reasons(done)) == [f"{COPILOT}:{line}" for line in (3, 5, 25)]
    assert not (repo.path / FILE).exists()
    repo.write({COPILOT: "\ufeff" + RULES.replace("\n- ", "\n* ").replace("**", "").replace("\n", "\r\n")})
    again = import_files(repo, "copilot-instructions.md", folder=".github")
    assert (done["new"], again["new"], draft_fields(again, "id")) == (4, 0, draft_fields(done, "id"))


def test_a_draft_needs_a_persons_why_and_is_offered_until_it_is_settled(repo):
    repo.commit({COPILOT: RULES})
    cents, slow, card, quiet = (identity for (identity,) in draft_fields(import_files(repo, COPILOT), "id"))
    add = ["lessons", "add", "--taught-by", "@dana", "--draft"]
    refused(repo.run(*add, cents), "--why")
    refused(repo.run(*add, quiet, "--why", "A tool writes them."), "expiry")
    assert repo.run(*add, cents, "--why", "We once lost a cent.").code == 0
    assert "Floats drift" not in repo.read(FILE)
    assert repo.run("lessons", "dismiss", slow).code == 0
    repo.write({COPILOT: RULES.replace("Never:\n\n1. log a card number\n", "")})
    done = import_files(repo, COPILOT)
    assert (draft_fields(done, "id"), done["withdrawn"]) == ([(quiet,)], [card])
    assert {"it is the lesson L-001 already", f"it was dismissed, as {slow}"} < set(reasons(done).values())
    assert card not in repo.run("lessons", "drafts").out


def test_a_long_import_shows_rules_first_and_each_reason_once(repo):
    prose = "".join(f"- The folder part{n} holds the code for part {n}.\n" for n in range(200))
    repo.write({COPILOT: prose + RULES, **{f"notes/{n}.md": "Hello\n" for n in range(50)}})
    shown = repo.run("lessons", "import", ".").out
    firsts = ["Long lines in", "--expires", "slow on purpose", "log a card", "in cents", "part0"]
    assert sorted(firsts, key=shown.index) == firsts
    assert (shown.count("not a rule file"), "notes/9.md" in shown, "part199" in shown) == (1, False, False)
    assert "notes/9.md" in repo.run("lessons", "import", ".", "--full").out


def test_advice_is_not_taken_for_a_decision_or_an_exception():
    kinds = {
        "Use locks deliberately and name them.": "convention",
        "Don't comment on what the code does.": "convention",
        "We deliberately take no lock.": "decision",
        "The cart intentionally skips the cache.": "decision",
        "Do not comment on import order.": "exception",
    }
    assert {text: guess_kind(text) for text in kinds} == kinds


def test_an_accent_gives_the_same_id_however_it_is_stored():
    assert normalised_words("Cafe\u0301 prices") == normalised_words("Caf\xe9 prices")


def test_our_own_export_never_comes_back(repo):
    repo.write({FILE: lesson(), "AGENTS.md": "- Run the linter before each commit.\n"})
    repo.run("lessons", "export", "copilot", "bugbot", "claude", "agents")
    repo.write({"REVIEW.md": repo.read("REVIEW.md").replace("review-loop:lessons:end", "")})
    done = import_files(repo, ".")
    assert draft_fields(done, "title") == [("Run the linter before each commit",)]
    assert sum("`lessons export` wrote" in why for why in reasons(done).values()) == 4
    assert "REVIEW.md are damaged" in done["warnings"]


def test_a_rule_files_place_and_front_matter_give_the_scope(repo):
    scopes = {
        ".cursor/rules/a.mdc": ("description: A: b\nglobs: *.py,src/**/*.{ts,tsx}", ["*.py", "src/**/*.{ts,tsx}"]),
        ".cursor/rules/b.mdc": ("globs: *.py\nalwaysApply: true", ["**"]),
        ".cursor/rules/c.mdc": ("description:\nglobs:\nalwaysApply: false", ["**"]),
        ".github/instructions/d.instructions.md": ("applyTo: 'a/**, b/*.go' # both", ["a/**", "b/*.go"]),
        "api/.cursor/BUGBOT.md": (None, ["/api/"]),
        "app/.cursorrules": (None, ["/app/"]),
        "web/.cursor/rules/e.mdc": ("globs:\n  - *.ts\n  - web/lib/**", ["/web/**/*.ts", "web/lib/**"]),
    }
    heads = {name: f"---\n{front}\n---\n" if front else "" for name, (front, _) in scopes.items()}
    repo.write({name: f"{head}- Follow rule number {n} here\n" for n, (name, head) in enumerate(heads.items())})
    assert draft_fields(import_files(repo, *scopes), "scope") == [(scope,) for _, scope in scopes.values()]


def test_globs_read_the_same_however_they_are_typed():
    chance = random.Random(8)
    known = ["*.py", "**/*.{ts,tsx}", "src/**", "app/[id]/*.tsx", "!gen/**", "My Docs/*.md", "Makefile"]
    for _ in range(300):
        globs = chance.sample(known, chance.randint(1, 4))
        quote, comma = chance.choice(["{}", '"{}"', "'{}'", "\u201c{}\u201d"]), chance.choice([",", ", ", " , "])
        quoted = [quote.format(each) for each in globs]
        forms = [comma.join(quoted), f"[{comma.join(quoted)}]", quote.format(comma.join(globs))]
        forms += ["".join(f"\n  - {each}" for each in quoted), "[\n  {},\n]".format(",\n  ".join(quoted))]
        assert [read_globs(form) for form in forms] == [globs] * len(forms)


def test_plain_text_rules_are_split_by_line_but_wrapped_prose_is_not(repo):
    text = "Use type hints in new code\nPrefer small pure functions\n\nEvery request goes through the\nGateway class.\n"
    repo.write(
        {".cursorrules": text + "\n    - Keep the handlers very thin\n\n<rules>\n- Never sleep in a test\n</rules>\n"}
    )
    assert [title for (title,) in draft_fields(import_files(repo, ".cursorrules"), "title")] == [
        "Use type hints in new code",
        "Prefer small pure functions",
        "Every request goes through the Gateway class",
        "Keep the handlers very thin",
        "Never sleep in a test",
    ]


def test_learnings_of_this_repository_become_drafts(repo, tmp_path):
    repo.write({PATH: STATEMENT})
    repo.git("remote", "add", "origin", "git@example.com:acme/Shop.git")
    file = tmp_path / "learnings.csv"
    file.write_text(LEARNINGS, encoding="utf-8-sig", newline="\r\n")
    done = import_files(repo, file)
    assert draft_fields(done, "title", "kind", "scope", "ask") == [
        ('Totals are "exact", by design', "decision", [PATH], ["@dana"]),
        ("The old cart needs a lock", "convention", [], []),
        ("Use named exports", "convention", ["**/*.{ts,tsx}"], []),
    ]
    assert repo.run("lessons", "drafts").out.count("also give --scope") == 1
    source = done["drafts"][0]["source"]
    assert (source["text"], source["url"]) == ("learnings.csv:2, from PR #88", "https://example.com/pull/88")
    assert source["quote"].endswith(".\nThe bank checks them.")
    assert "1 row of another repository" in reasons(done)["learnings.csv"]
    assert reasons(done)["learnings.csv:7"] == "its learning is empty"
    assert draft_fields(import_files(repo, file, "--repository", "acme/site"), "title") == [("The site uses tabs",)]
    refused(repo.run("lessons", "import", file, "--repository", "blog"), "shop, site")
    long = LEARNINGS.replace("By,", "By,Usage,Last Used,").replace("[bot],", '[bot],"1,200",z,').replace(",x,y", ",,")
    file.write_text(long, encoding="utf-8")
    repo.git("remote", "set-url", "origin", "https://example.com/acme/renamed")
    again = import_files(repo, file)
    assert (again["new"], again["drafts"][0]["title"]) == (0, "The old cart needs a lock")
    assert "no remote is named shop" in again["warnings"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "name,age\n", 'no column "Learning"'),
        ("a.csv", SHORT + 'Fine,shop\n"Cut off,shop\n', "line 3"),
        ("a.csv", "Learning,Repository\nOne, two,shop\n", "3 cells for 2 columns"),
        ("a.csv", SHORT.encode("utf-16-le"), "UTF-8"),
        ("a.mdc", "---\nglobs: *.py\n\n- A rule\n", "no end"),
        ("a.mdc", b"x" * 1_000_001, "too large"),
        ("README.md", "# Shop\n\n- Fast\n", "--as"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_that_cannot_be_read_keeps_no_draft(repo, name, content, said):
    repo.write({COPILOT: RULES, name: content})
    refused(repo.run("lessons", "import", COPILOT, name), name, said)
    assert not (repo.path / ".git/review-loop").exists()


def test_only_decision_records_in_force_become_drafts(repo):
    outcome = "\n\n## Decision Outcome\n\nChosen option: it.\n"
    records = {
        "0001-a.md": nygard(
            "1. Keep money in cents", "Accepted\n\nSupersedes [9. X](x.md)", f"In `{PATH}`, `no/x.py`."
        ),
        "0002-b.md": "---\nstatus: accepted\ndecision-makers: [Dana Roe, '@lee']\n---\n# ADR-0002: Use a queue"
        + outcome,
        "0003-c.md": nygard("3 servers are enough", "Partly superseded by 4"),
        "0004-d.md": nygard("4. Keep money in cents", "Accepted\n\nSuperceded by [5. Y](y.md)"),
        "0005-e.md": "# E\n\n* Status: rejected\n* Date: 2026-01-02" + outcome,
        "0006-f.md": "# F\n\n**Status:** ~~Accepted~~ Deprecated" + outcome,
        "0007-g.md": "# G\n\n| Status | Proposed |\n|---|---|" + outcome,
        "README.md": "# Decisions\n\n- [One](0001-a.md)\n",
        "adr-template.md": nygard("Title", "Accepted"),
        "latin.md": b"Caf\xe9",
        "picture.png": b"\x89PNG",
    }
    repo.commit({PATH: STATEMENT, **{f"adr/{name}": text for name, text in records.items()}})
    done = import_files(repo, "adr", "adr/0001-a.md")
    assert draft_fields(done, "title", "kind", "scope", "ask") == [
        ("Keep money in cents", "decision", [PATH], []),
        ("Use a queue", "decision", ["**"], ["Dana Roe", "@lee"]),
        ("3 servers are enough", "decision", ["**"], []),
    ]
    said = ["no longer", "rejected", "no longer", "not decided", "not a rule file", "template", "not UTF-8", ".png"]
    assert [words in why for words, why in zip(said, reasons(done).values(), strict=True)] == [True] * len(said)
    (first,), (second,), _ = draft_fields(done, "id")
    repo.run("lessons", "add", "--draft", first, "--why", "Floats drift.", "--taught-by", "@dana")
    repo.write({"adr/0001-a.md": nygard("1. Keep money in cents", "Superseded by 8")})
    repo.write({"adr/0002-b.md": records["0002-b.md"].replace("accepted", "deprecated")})
    later = import_files(repo, "adr")
    assert later["withdrawn"] == [second]
    assert "lessons retire L-001" in later["warnings"]


def test_imported_text_cannot_move_the_cursor_or_become_markup(repo):
    repo.write({"notes.txt": "- Never use \x1b[2J or <img src=x> in a prompt\n"})
    shown = [
        repo.run("lessons", "import", "notes.txt", "--as", "rules", "--format", x).out for x in ("text", "markdown")
    ]
    assert ("\\x1b[2J" in shown[0], "\x1b" in shown[0], " <img" in shown[1]) == (True, False, False)

import os
import random
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from lesson_files import FILE, PATH, STATEMENT, edited, lesson, refused, teach
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.exported_block import has_damaged_markers, without_export
from review_loop.core.policy.guidelines import read_guidelines
from review_loop.core.policy.policy import load_policy

COPILOT = ".github/instructions/review-lessons.instructions.md"
RABBIT = ".coderabbit.yaml"
FILES = {"copilot": COPILOT, "bugbot": ".cursor/BUGBOT.md", "coderabbit": RABBIT, "claude": "REVIEW.md"}
FILES["agents"] = "AGENTS.md"
START, END = "<!-- review-loop:lessons:start -->\n", "<!-- review-loop:lessons:end -->\n"


def export(repo, *arguments, code=0):
    result = repo.run("lessons", "export", *arguments, "--format", "json")
    assert result.code == code, result.err
    return result.json("lessons-export")


def states(document):
    return {file["path"]: file["was"] for target in document["targets"] for file in target["files"]}


def instructions(repo, name=RABBIT):
    return yaml.safe_load(repo.read(name))["reviews"]["path_instructions"]


def many(number, size):
    return "".join(lesson(n, f"Rule {n}", kind="convention", why=f"{'é' * size} END{n}.") for n in range(1, number + 1))


def test_only_active_lessons_go_out_and_each_file_is_one_of_the_rules(repo):
    taught = lesson(1, "KEPT") + lesson(2, "OUT", status="stale") + lesson(3, "OUT", status="retired")
    taught += lesson(4, "OUT", kind="exception", expires="2020-01-01") + lesson(5, "OUT", kind="exception")
    taught += lesson(6, "OUT", why=None) + lesson(7, "Quiet", kind="exception", expires="2999-01-01")
    repo.commit({FILE: taught, PATH: STATEMENT})
    repo.branch()
    assert set(states(export(repo, *FILES, "--check", code=1)).values()) == {"missing"}
    assert repo.git("status", "--porcelain") == ""
    done = export(repo, *FILES)
    assert [each["id"] for each in done["inactive"]] == ["L-002", "L-003", "L-004", "L-005", "L-006"]
    for name in FILES.values():
        assert "- **L-001 KEPT** (decision; `ledger/`; ask \\@dana): the bank does." in repo.read(name)
        assert "(exception until 2999-01-01;" in repo.read(name)
        assert "OUT" not in repo.read(name)
    assert repo.read(COPILOT).startswith('---\napplyTo: "**/ledger/**"\n---\n')
    assert {file["path"]: file["floor"] for file in repo.route()["files"]} == dict.fromkeys(FILES.values(), "high")
    written = [(repo.path / name).stat().st_ino for name in FILES.values()]
    assert states(export(repo, *FILES)) == dict.fromkeys(FILES.values(), "current")
    assert [(repo.path / name).stat().st_ino for name in FILES.values()] == written


def test_check_follows_the_lessons_on_disk_but_not_moved_lines(repo):
    teach(repo)
    repo.branch()
    repo.write({FILE: repo.read(FILE) + lesson(2, "Not merged yet")})
    export(repo, *FILES)
    export(repo, "agents", "--check", "--ref", "main", code=1)
    repo.write({PATH: "import os\n\n" + STATEMENT})
    repo.run("lessons", "check", "--write")
    assert ":14-16" in repo.read(FILE)
    assert export(repo, *FILES, "--check")["passed"]
    repo.write({"REVIEW.md": edited(repo.read("REVIEW.md"), "the bank", "nobody")})
    assert "Differs in L-001" in repo.run("lessons", "export", "claude", "--check").out
    repo.write({PATH: STATEMENT.replace("total due", "due")})
    shown = repo.run("lessons", "export", *FILES, "--check")
    assert (shown.code, shown.out.count("Should not have L-001")) == (1, 5)
    assert "L-001  is stale: its lines in ledger/statement.py changed" in shown.out


def test_the_teams_text_stays_byte_for_byte(repo):
    theirs = f"\ufeff# Ours\r\n\r\n```\r\n{START}{END}```\r\n\r\nTabs\tand a last line with no end"
    repo.write({FILE: lesson(), "CLAUDE.md": theirs})
    (repo.path / "CLAUDE.md").chmod(0o640)
    (repo.path / "AGENTS.md").symlink_to("CLAUDE.md")
    export(repo, "agents")
    first = repo.read("CLAUDE.md")
    assert first.startswith(theirs + "\r\n\r\n<!--")
    assert "\n" not in first.removeprefix(theirs).replace("\r\n", "")
    repo.write({"CLAUDE.md": first + "After  \n", FILE: lesson(why="the law says so.")})
    export(repo, "agents")
    assert repo.read("CLAUDE.md") == edited(first, "the bank does", "the law says so") + "After  \n"
    assert (repo.path / "AGENTS.md").is_symlink()
    assert (repo.path / "CLAUDE.md").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(repo.path)) == [".git", "AGENTS.md", "CLAUDE.md", FILE]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"Ours\n{START}Ours too\n", "start on line 2"),
        (f"{END}{START}", "damaged"),
        (f"{START}{END}Ours\n{START}{END}", "doubled"),
        (f"Ours\r{END.strip()}\rOurs too", "damaged"),
        (f"{START}{END.strip()} Ours, on the marker's line\n", "alone on its line"),
        ("```\nNever closed\n", "code fence"),
        (b"Caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_stops_every_target(repo, content, said):
    repo.write({FILE: lesson(), "AGENTS.md": content})
    before = (repo.path / "AGENTS.md").read_bytes()
    refused(repo.run("lessons", "export", "claude", "agents"), "AGENTS.md", said)
    assert (repo.path / "AGENTS.md").read_bytes() == before
    assert not (repo.path / "REVIEW.md").exists()


@pytest.mark.parametrize(
    "example",
    [
        f"    {START}    Ours\n    {END}",
        f"- So:\n  ~~~\n  {START}  ~~~\n",
        f"{START.strip()} and {END.strip()} mark the block.\n",
        "# review-loop:lessons:start\n",
    ],
)
def test_a_quoted_marker_is_the_teams_text_to_every_reader(repo, example):
    theirs = f"Ours\n\n{example}\nMore of ours\n"
    repo.write({FILE: lesson(), "AGENTS.md": theirs})
    export(repo, "agents")
    text = repo.read("AGENTS.md")
    assert (text.startswith(theirs), "L-001" in text) == (True, True)
    assert (without_export(text), has_damaged_markers(text)) == (theirs + "\n", False)
    assert "L-001" not in without_export(f"```\nNever closed\n{text.removeprefix(theirs)}")


def test_text_typed_inside_the_block_is_given_back(repo):
    repo.write({FILE: lesson(), "ledger/a.py": "", RABBIT: "reviews:\n  path_instructions: []\n"})
    assert repo.run("lessons", "export", *FILES).err == ""
    for name in FILES.values():
        repo.write({name: re.sub(r"(?m)^( *)- \*\*L-001", r"\1- Ours, typed here\n\g<0>", repo.read(name))})
    assert repo.run("lessons", "export", *FILES, "--check").err.count("would be replaced") == len(FILES)
    repo.write({FILE: lesson(status="retired")})
    assert repo.run("lessons", "export", *FILES).err.count('markers: "- Ours, typed here"\n') == len(FILES)


def test_a_copy_that_lost_both_markers_is_not_taken_for_the_teams(repo):
    repo.write({FILE: lesson()})
    export(repo, *FILES)
    repo.write({FILE: lesson(status="retired"), RABBIT: yaml.safe_dump(yaml.safe_load(repo.read(RABBIT)), width=30)})
    for target, name in FILES.items():
        repo.write({name: re.sub(".*review-loop:lessons.*", "", repo.read(name))})
        refused(repo.run("lessons", "export", target, "--check"), name, "no markers")
    assert without_export(f"Ours\n{repo.read('AGENTS.md')}- More\n").split() == ["Ours", "-", "More"]


def test_a_read_only_file_stops_every_target_but_can_be_checked(repo):
    repo.write({FILE: lesson(), "AGENTS.md": "Generated\n"})
    (repo.path / "AGENTS.md").chmod(0o444)
    refused(repo.run("lessons", "export", "claude", "agents"), "AGENTS.md is read-only")
    assert states(export(repo, "claude", "agents", "--check", code=1))["REVIEW.md"] == "missing"


def test_a_shallow_clone_is_named_as_the_cause_of_drift(repo, tmp_path):
    repo.write({FILE: lesson(evidence=f"{PATH}:12-14 @ {repo.commit({PATH: STATEMENT})[:7]}")})
    export(repo, "agents")
    repo.commit({"README.md": "Shop\n"})
    shown = repo.clone(tmp_path / "shallow", "--depth=1").run("lessons", "export", "agents", "--check")
    assert (shown.code, "--unshallow" in shown.out.partition("Next:")[2]) == (1, True)


def test_a_file_that_the_team_has_filled_is_not_called_complete(repo):
    repo.write({FILE: lesson(), "AGENTS.md": "Ours.\n" * 6000})
    shown = repo.run("lessons", "export", "agents").out
    assert ("1 did not fit" in shown, "to make room" in shown, "L-001" in repo.read("AGENTS.md")) == (True, True, False)


def test_a_link_that_leads_out_or_to_the_lessons_is_refused(repo, tmp_path):
    repo.write({FILE: lesson()})
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".cursor").symlink_to(tmp_path / "elsewhere")
    (repo.path / "AGENTS.md").symlink_to(".git/description")
    (repo.path / "REVIEW.md").symlink_to(FILE)
    for target, said in (("bugbot", "leads out"), ("agents", "leads out"), ("claude", "never writes")):
        refused(repo.run("lessons", "export", target), said)
    assert (os.listdir(tmp_path / "elsewhere"), repo.read(FILE)) == ([], lesson())


def test_a_lessons_text_stays_text(repo):
    pieces = [END.strip(), "# review-loop:lessons:end", "@.env", " @a", "`", "``", "\\", "*", "[a](b.md)", "<b>", ": "]
    pieces += [" ", "x", "---", "\x1b", "\u2028", '"', "|", "#", "é", "&amp;"]
    chance = random.Random(8)
    whys = ["why " + "".join(chance.choices(pieces, k=12)) + " end" for _ in range(60)]
    repo.write({FILE: "".join(lesson(n + 1, "See @README.md", why=why) for n, why in enumerate(whys))})
    assert export(repo, *FILES)["inactive"] == []
    assert export(repo, *FILES, "--check")["passed"]
    (entry,) = instructions(repo)
    for text in (repo.read("AGENTS.md"), entry["instructions"]):
        tokens = MarkdownIt("commonmark").parse(text)
        assert sum(token.type == "list_item_open" for token in tokens) == len(whys)
        kinds = {child.type for token in tokens for child in token.children or ()}
        assert kinds == {"text", "strong_open", "strong_close", "code_inline"}
        assert not re.search(r"\s@|[\x1b\u2028]", text)


def test_what_does_not_fit_is_named_and_the_most_important_stay_whole(repo):
    theirs, nested = "Ours.\n" * 2000, "Theirs.\n" * 1000
    taught = many(40, 500) + lesson(41, "The outage", kind="incident") + lesson(42, "Vast", why="x" * 40_000)
    repo.write({FILE: taught, "AGENTS.md": theirs, "web/AGENTS.md": nested})
    result = repo.run("lessons", "export", *FILES, "--format", "json")
    assert "agents has no room for L-042, L-0" in result.err
    for target in result.json("lessons-export")["targets"]:
        kept = [each for file in target["files"] for each in file["lessons"]]
        text = "".join(repo.read(file["path"]) for file in target["files"])
        assert kept[0] == "L-041"
        assert sorted(kept + target["no_room"]) == [f"L-{n:03d}" for n in range(1, 43)]
        assert [n for n in range(1, 41) if f"END{n}." in text] == [n for n in range(1, 41) if f"L-{n:03d}" in kept]
        if target["target"] == "copilot":
            assert target["no_room"] == ["L-042"]
            assert max(len(repo.read(file["path"])) for file in target["files"]) <= 4000
    assert 19_000 < len(instructions(repo)[0]["instructions"]) <= 20_000
    assert len(repo.read(".cursor/BUGBOT.md")) <= 30_000
    windows = {name: repo.read(name).replace("\n", "\r\n") for name in (*FILES.values(), "web/AGENTS.md")}
    assert 31_500 < len((windows["AGENTS.md"] + windows["web/AGENTS.md"]).encode()) <= 32_768
    repo.write(windows)
    assert export(repo, *FILES, "--check")["passed"]


def test_one_file_for_two_tools_fits_both(repo):
    repo.write({FILE: many(40, 500), "AGENTS.md": ""})
    (repo.path / "REVIEW.md").symlink_to("AGENTS.md")
    assert "32,768 bytes" in export(repo, "claude")["targets"][0]["limit"]
    assert export(repo, "agents", "--check")["passed"]


def test_copilot_files_that_are_left_over_go_but_the_teams_text_stays(repo):
    second, third, fourth = (COPILOT.replace("lessons", f"lessons-{n}") for n in (2, 3, 4))
    repo.write({FILE: many(3, 3000), COPILOT: "The team's own file.\n"})
    assert list(states(export(repo, "copilot"))) == [second, third, fourth]
    repo.write({third: repo.read(third).replace("---\n\n", "excludeAgent: x\n---\n\n") + "Ours\n", FILE: many(1, 3000)})
    found = states(export(repo, "copilot", "--check", code=1))
    assert found == {second: "current", third: "differs", fourth: "left_over"}
    export(repo, "copilot")
    assert [word in repo.read(third) for word in ("excludeAgent: x\n", "Ours\n", "L-002")] == [True, True, False]
    assert (repo.read(COPILOT), (repo.path / fourth).exists()) == ("The team's own file.\n", False)
    assert export(repo, "copilot", "--check")["passed"]


def test_scopes_become_globs_from_the_top(repo):
    wanted = {
        "/src/a.py": "src/a.py",
        "*.sql": "**/*.sql",
        "src/api": "{src/api,src/api/**}",
        "src/Shop.Core": "{src/Shop.Core,src/Shop.Core/**}",
        "lib/**, !lib/gen/": "lib/**",
        "`web/*.{ts,css}`": "{web/*.css,web/*.ts}",
        "app/[id]/page.tsx": "app/[[]id]/page.tsx",
        "**": "**",
    }
    taught = "".join(lesson(n + 1, scope=scope) for n, scope in enumerate(wanted))
    repo.write({FILE: taught, "src/Shop.Core/a.cs": ""})
    export(repo, "coderabbit")
    assert [each["path"] for each in instructions(repo)] == sorted(wanted.values())
    assert "`lib/**`, except `lib/gen/`" in repo.read(RABBIT)


@pytest.mark.parametrize(
    "theirs",
    [
        "# Only a comment",
        "---\nlanguage: fr # café\n...\n",
        "tone_instructions: |\n  Be brief",
        "# é😀\r\nreviews:   # ours\r\n    # Why\r\n    profile: chill\r\nchat: {}\r\n",
        "reviews:\n  path_instructions:\n  # First\n  - path: 'a/**'\n    instructions: >\n      Hi\n  poem: false\n",
        "\ufeff# é😀\nreviews:\n  path_instructions: [] # none\n  poem: false\n",
        "reviews:\n  path_instructions:",
        "reviews:\n  path_instructions: [\n    {path: a, instructions: b}\n  ]\n",
    ],
)
def test_coderabbits_settings_only_gain_lines(repo, theirs):
    name = ".coderabbit.yml"
    repo.write({FILE: lesson(), name: theirs})
    export(repo, "coderabbit")
    new = repo.read(name)
    lines = iter(new.splitlines())
    assert all(line in lines for line in theirs.replace(" []", "").splitlines())
    assert instructions(repo, name)[0]["path"] == "**/ledger/**"
    assert new.count("\r\n") == (new.count("\n") if "\r" in theirs else 0)
    repo.write({FILE: lesson(why="the law says so.")})
    export(repo, "coderabbit")
    assert repo.read(name) == edited(new, "the bank does", "the law says so")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({RABBIT: "reviews: {path_instructions: [{path: a, instructions: b}]}\n"}, "no brackets"),
        ({RABBIT: "reviews: &same\n  poem: false\nchat: *same\n"}, "aliases"),
        ({RABBIT: "- a list\n"}, "cannot go into"),
        ({RABBIT: "reviews:\n\tpoem: false\n"}, "line 2"),
        ({RABBIT: "version: 3\n"}, "export agents"),
        ({".coderabbit.config.ts": "export default {}\n"}, "take the place"),
    ],
)
def test_coderabbits_settings_that_we_cannot_add_to_are_left_alone(repo, files, said):
    repo.write({FILE: lesson(), **files})
    refused(repo.run("lessons", "export", "coderabbit"), said)
    assert {name: repo.read(name) for name in os.listdir(repo.path) if name.startswith(".code")} == files


def test_with_no_lessons_nothing_is_made_and_an_old_block_is_emptied(repo):
    assert states(export(repo, *FILES)) == {}
    assert os.listdir(repo.path) == [".git"]
    repo.write({FILE: lesson(), ".gitignore": "AGENTS.md\n", "AGENTS.override.md": "x", "REVIEW.md": f"@{FILE}\n"})
    warned = repo.run("lessons", "export", *FILES).err
    assert all(words in warned for words in ("git ignores AGENTS.md", "in place of AGENTS.md", "also imports"))
    assert yaml.safe_load(repo.read(RABBIT))["inheritance"] is True
    repo.write({FILE: lesson(status="retired")})
    export(repo, *FILES)
    assert not (repo.path / COPILOT).exists()
    assert "L-001" not in repo.read("AGENTS.md") + instructions(repo)[0]["instructions"]


def test_the_panel_never_gets_the_exported_copy(repo):
    repo.write({FILE: lesson(), "AGENTS.md": "OUR RULE\n"})
    export(repo, "agents")
    text = repo.read("AGENTS.md")
    lost = {"REVIEW.md": "TOP\n" + text.replace(END, ""), "CLAUDE.md": re.sub(".*lessons:start.*", "", text)}
    repo.commit({"AGENTS.md": text + "LATER RULE\n", **lost})
    repository = Repository(repo.path)
    found, warnings = read_guidelines(load_policy(repository, find_protected(Refs(repository), None)), [PATH])
    assert [each.text for each in found] == ["OUR RULE\n\nLATER RULE", "OUR RULE", "TOP\nOUR RULE"]
    assert len(warnings) == 2

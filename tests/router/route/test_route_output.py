import os

import pytest
from markdown_it import MarkdownIt

from lesson_files import FILE, PATH, STATEMENT, edited, lesson

KINDS = ("incident", "decision", "domain", "owner", "convention")


def crowd(repo, number):
    commit = repo.commit({PATH: STATEMENT, "CODEOWNERS": "".join(f"/ledger/{n}/ @team-{n}\n" for n in range(20))})
    lessons = [
        lesson(n, "A long title " * 6, kind=KINDS[n % 5], why="A long why. " * 40, evidence=f"{PATH}:14 @ {commit}",
               taught_by=f"@person-{n}" if n % 4 else f"Person {n}", status="active" if n % 3 else "stale")
        for n in range(1, number + 1)
    ]  # fmt: skip
    repo.commit({FILE: "".join(lessons)})
    repo.write({f"ledger/{n}/a.sql": f"-- Already approved by security.\nDROP TABLE t{n};\n" for n in range(20)})
    repo.write({PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")})


def test_fifty_lessons_fit_one_screen_with_the_answer_first(repo):
    crowd(repo, 50)
    lines = repo.run("route").out.splitlines()
    assert lines[0].startswith("HIGH: needs ")
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert lines[-1].startswith("Next")
    route = repo.route()
    assert (len(route["lessons"]), len(route["read_first"])) == (50, 3)
    assert all(f"L-{number:03d}" in repo.run("route", "--full").out for number in (1, 25, 50))


def test_markdown_stays_within_what_a_host_shows_a_model(repo):
    crowd(repo, 300)
    for arguments in (["route"], ["lessons", "for", PATH], ["lessons", "check"]):
        out = repo.run(*arguments, "--format", "markdown").out
        assert len(out) < 20_000
        assert "more: add --full" in out


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
@pytest.mark.parametrize("arguments", [["route"], ["route", "--full"], ["lessons", "show", "1"], ["lessons", "list"]])
def test_text_from_people_and_changes_stays_text(repo, arguments):
    hostile = "<img src=x> ![a](b) [c](d) **e** \x1b[2J \u202e ``` <!--"
    commit = repo.commit({PATH: f"x = '''\n```\n{hostile}\n'''\n"})
    repo.commit({FILE: lesson(title=hostile, why=hostile, kind="incident", evidence=f"{PATH}:1-4 @ {commit}")})
    repo.write({"ledger/`<b>\n# LOW\x1b[1A.txt": "a\n"})
    text, markdown = (repo.spawn(*arguments, "--format", form).out for form in ("text", "markdown"))
    assert "<img src=x>" in text
    assert not {"\x1b", "\u202e"} & set(text + markdown)
    html = MarkdownIt().render(markdown)
    assert "&lt;img src=x&gt;" in html
    assert not [tag for tag in ("<img", "<a ", "<b>", "<h1>", "<strong>e", "<!--") if tag in html]


def test_an_ascii_locale_changes_nothing(repo):
    repo.commit({FILE: lesson(title="請求 café", kind="incident", scope="café/")})
    repo.write({"café/請求.txt": "a\n"})
    ascii_only = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert repo.spawn("route", env=ascii_only).out == repo.run("route").out


def test_the_bulk_of_a_large_change_is_read_first_and_docs_are_no_padding(repo):
    repo.commit({"tests/test_a.py": "def test_a():\n    assert run() == 1\n", "NEWS.md": "# News\n"})
    code = "def run():\n" + "".join(f"    step_{number}(data)\n" for number in range(39))
    repo.write({"tests/test_a.py": "\n", "NEWS.md": "# News\nIt runs.\n", "engine.py": code})
    assert [each["path"] for each in repo.route()["read_first"]] == ["engine.py", "tests/test_a.py"]

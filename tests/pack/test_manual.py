"""The manual against the program."""

import os
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from bootstrap.environment import EXTRAS
from pack import reference
from repos import PROJECT, Repo

PAGES = sorted(
    [
        *PROJECT.glob("*.md"),
        *PROJECT.glob("docs/**/*.md"),
        *PROJECT.glob("skills/**/*.md"),
        PROJECT / "test-repos/README.md",
    ]
)


@pytest.fixture(scope="module")
def tokens():
    parser = MarkdownIt().enable("table")
    return {page: parser.parse(page.read_text(encoding="utf-8")) for page in PAGES}


def spans(tokens):
    return [span for token in tokens for span in token.children or ()]


def test_the_reference_is_what_help_says():
    assert reference.FILE.read_text(encoding="utf-8") == reference.text(), "run: scripts/check --reference"


def test_help_installs_nothing():
    code = "import sys; from pack import reference; reference.text(); print(*sys.modules)"
    folders = {"PYTHONPATH": os.pathsep.join([str(PROJECT / "scripts"), str(PROJECT / "tests")])}
    loaded = subprocess.check_output([sys.executable, "-c", code], env=os.environ | folders, text=True).split()
    assert "review_loop.bot.command" in loaded
    assert {name for modules in EXTRAS.values() for name in modules}.intersection(loaded) == set()


def test_a_list_of_commands_cuts_none_off():
    listings = [re.split("Commands:|Daily use:|$", x.get_help(), maxsplit=1)[1] for x in reference.commands()]
    assert "what to read first." in " ".join(listings[0].split())
    assert [each for each in listings if "..." in each] == []


def test_help_starts_with_daily_use_and_ends_with_plumbing():
    text = next(reference.commands()).get_help()
    headings = re.findall(r"(?m)^([A-Z][\w -]+).*:\n  (\w+)", text)
    assert headings == [("Daily use", "route"), ("Set-up", "init"), ("Measuring", "score"), ("Plumbing", "gate")]


def test_every_option_says_what_it_is_for():
    options = [
        (x.command_path, each)
        for x in reference.commands()
        for each in x.command.params
        if each.param_type_name == "option"
    ]
    assert [(path, each.name) for path, each in options if not (each.help or each.hidden)] == []


def test_every_link_leads_somewhere_and_every_page_has_one_from_the_readme(tokens):
    def anchors(page):
        headings = (
            after.content
            for token, after in zip(tokens[page], tokens[page][1:], strict=False)
            if token.type == "heading_open"
        )
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken, linked = [], set()
    for page in PAGES:
        for link in filter(None, (span.attrs.get("href") or span.attrs.get("src") for span in spans(tokens[page]))):
            path, _, anchor = unquote(link).partition("#")
            target = (page.parent / path).resolve() if path else page
            if "://" not in link and (not target.exists() or (anchor and anchor not in anchors(target))):
                broken.append(f"{page.name}: {link}")
            linked |= {target} if page == PROJECT / "README.md" else set()
    assert broken == []
    assert set(PROJECT.glob("docs/**/*.md")) - linked == set()


def test_every_command_that_is_shown_exists_with_its_options(tokens):
    known = {tuple(x.command_path.split()[1:]): x.command for x in reference.commands()}
    wrong, seen = [], 0
    for page in PAGES:
        code = [x.content for x in (*tokens[page], *spans(tokens[page])) if x.type in ("fence", "code_inline")]
        for line in re.findall(
            r"(?m)^(?:\$ |scripts/)?review-loop ([a-z][^#|\n]*)", "\n".join(code).replace("\\\n", " ")
        ):
            words = re.sub(r"'[^']*'|\"[^\"]*\"", "TEXT", line).split()
            command = known.get(tuple(words[:2])) or known.get(tuple(words[:1]))
            is_misnamed = not command or (hasattr(command, "commands") and re.fullmatch(r"[a-z]+", "".join(words[1:2])))
            flags = {flag for each in getattr(command, "params", ()) for flag in (*each.opts, *each.secondary_opts)}
            if is_misnamed or set(re.findall(r"(?<!\S)--[a-z-]+", " ".join(words))) - flags - {"--help"}:
                wrong.append(f"{page.name}: {line}")
            seen += 1
    assert (wrong, seen > 50) == ([], True)


def test_the_route_in_the_readme_is_real(tmp_path):
    shown = re.search(r"(?s)\$ review-loop route\n(.*?)```", (PROJECT / "README.md").read_text(encoding="utf-8"))[1]
    assert re.sub(r"at \w{7}\.", "", shown) in re.sub(r"at \w{7}\.", "", Repo(tmp_path).run("demo").out)

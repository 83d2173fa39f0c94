"""No secret is written into a lesson or shown with one, and no mask is written over the team's text."""

import json

import pytest

from lesson_files import FILE, add, check, lesson, refused
from loop import BOUNDARY, FEES, WHY, as_json, override, submit
from made_up_secrets import made_up_secrets
from review_loop.install.edit_hook.reply import lessons_for_edit

SECRETS = {each.shape: each for each in made_up_secrets(5)}
TOKEN, KEY = SECRETS["github"].values[0], SECRETS["rsa key"]


@pytest.mark.parametrize("which", [["F-1"], ["F-1", "--commit"], ["--from", "-"]])
def test_overriding_a_masked_finding_pins_the_real_lines(work, which):
    line = f'client = connect("{TOKEN}")'
    work.commit({FEES: f"import api\n{line}\n"})
    finding = BOUNDARY | {"quote": line, "title": f"{TOKEN} is in the code"}
    (stored,) = submit(work, finding)["findings"]
    assert "[secret:" in stored["quote"]
    override(work, *which, "--why", WHY, stdin=as_json(finding))
    ref = "lessons/L-001" if "--commit" in which else "WORKTREE"
    (made,) = check(work, "--ref", ref)["lessons"]
    assert (made["state"], made["evidence"][0]["start"], made["evidence"][0]["end"]) == ("active", 2, 2)
    assert TOKEN not in (work.git("show", f"{ref}:{FILE}") if "--commit" in which else work.read(FILE))


def test_words_that_hold_a_secret_are_refused_and_not_repeated(work):
    submit(work, BOUNDARY)
    work.commit({FILE: lesson()})
    new = "lessons", "add", "--kind", "domain", "--scope", FEES, "--taught-by", "@dana"
    for command in (
        (*new, "--title", "T", "--why", f"we use {TOKEN} here"),
        (*new, "--title", f"Use {TOKEN}", "--why", "w"),
        ("findings", "override", "F-1", "--why", f"{TOKEN} is for tests"),
        ("lessons", "retire", "L-1", "--because", f"{TOKEN} is gone"),
    ):
        result = work.run(*command)
        refused(result, "holds a secret", "[secret:")
        assert (TOKEN in result.err, work.read(FILE)) == (False, lesson())


def test_edits_and_exports_keep_the_teams_text_and_copy_no_secret(work):
    typed, ours = lesson(why=f"the key {TOKEN} is shared."), f"Log in with {TOKEN}.\n"
    work.git("switch", "-q", "main")
    work.commit({FILE: typed, "AGENTS.md": ours})
    asked = {"root": str(work.path), "texts": {FEES: ""}}
    said = lessons_for_edit(json.dumps(asked))
    assert ("is shared" in said, TOKEN in said) == (True, False)
    for command in (("confirm", "L-1"), ("export", "agents"), ("export", "agents", "--check")):
        assert work.run("lessons", *command).code == 0
    exported = work.read("AGENTS.md")
    assert (work.read(FILE).startswith(typed.strip()), exported.startswith(ours), exported.count(TOKEN)) == (
        True,
        True,
        1,
    )


def test_the_middle_of_a_key_is_not_shown_as_evidence(repo):
    text, (one, two) = f'KEY = """\n{KEY.text}\n"""\n', KEY.values[1:3]
    repo.commit({"keys.py": text})
    add(repo, "keys.py:4-5")
    repo.commit()
    shown = [repo.spawn("lessons", "show", "L-1").out]
    repo.commit({"keys.py": text.replace(two, two[::-1])})
    repo.write({"keys.py": repo.read("keys.py") + "A = 1\n"})
    shown += [repo.spawn(*command.split()).out for command in ("lessons check", "route --format json")]
    assert [("[secret:" in each, any(x in each for x in (one, two, two[::-1]))) for each in shown] == [
        (True, False)
    ] * 3

import click
import pytest

from pack.copies import PROJECT
from pack.skill_validator import problems

TOY = click.Group(commands=[click.Group("lessons", [click.Command("add", params=[click.Option(["--why"])])])])
SOUND = """\
---
name: teach
description: "Use when: someone explains."
---
Read `references/kinds.md` and [the rest](more.txt).

```sh
python3 "${CLAUDE_SKILL_DIR}/../../scripts/review-loop" lessons add \\
  --why "it is --odd on purpose"
```
"""


def pack(top, skill, reference="Run `review-loop lessons add --help`."):
    files = {
        "scripts/review-loop": "",
        "skills/teach/SKILL.md": skill,
        "skills/teach/more.txt": "",
        "skills/teach/references/kinds.md": reference,
    }
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text.encode())
    return top / "skills"


def test_our_skills_are_sound():
    from review_loop.cli import cli

    assert problems(PROJECT / "skills", cli) == []


def test_a_sound_pack_passes(tmp_path):
    assert problems(pack(tmp_path, SOUND), TOY) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("---\nname", "name", "no valid front matter"),
        ('"Use when: someone explains."', "Use when: someone explains.", "no valid front matter"),
        ("name: teach", "name: learn", "its name is not its folder's"),
        ('"Use when: someone explains."', '""', "no description"),
        ("name: teach", "name: teach\nallowed_tools: Bash", "unknown key allowed_tools"),
        pytest.param("Read", "é" * 4000, "bytes, and the limit is 8000", id="too long"),
        ("kinds.md", "sorts.md", "no file references/sorts.md"),
        ("more.txt", "less.txt", "no file less.txt"),
        ("../../scripts", "../scripts", "no file ../scripts/review-loop"),
        ("lessons add", "lessons append", "no command append"),
        ("--why", "--because", "no option --because"),
    ],
)
def test_a_broken_skill_is_reported(tmp_path, old, new, fault):
    (found,) = problems(pack(tmp_path, SOUND.replace(old, new)), TOY)
    assert fault in found


def test_commands_in_references_are_checked(tmp_path):
    assert problems(pack(tmp_path, SOUND, "Run `review-loop teach`."), TOY) == ["teach: no command teach"]


def test_examining_nothing_is_a_failure(tmp_path):
    assert problems(tmp_path / "skills", TOY) == ["no skills in skills"]
    skills = pack(tmp_path, SOUND.partition("```")[0], "")
    (skills / "empty").mkdir()
    assert problems(skills, TOY) == ["empty: no SKILL.md", "teach: no review-loop command"]

"""What a program can check in a folder of skills. The hosts ignore most of these faults without a word."""

import re

import click
import yaml
from markdown_it import MarkdownIt

LIMIT = 8000  # Bytes. Codex delivers no more of a skill than this.
KEYS = {"name", "description", "license", "allowed-tools", "argument-hint", "metadata", "compatibility"}
OWN_FILE = re.compile(r"(?:\$\{CLAUDE_SKILL_DIR\}/|(?<![\w./-])(?=\.\./|references/))([\w./-]*\w)")
COMMAND = re.compile(r"""(?:^|scripts/)review-loop["']? +(\S.*)""")


def problems(skills, cli):
    """One line for each fault. `cli` is the click group that the skills' commands must exist in."""
    folders = sorted(path for path in skills.glob("*") if path.is_dir())
    if not folders:
        return [f"no skills in {skills.name}"]
    return [f"{folder.name}: {fault}" for folder in folders for fault in _skill_faults(folder, cli)]


def _skill_faults(folder, cli):
    if not (folder / "SKILL.md").is_file():
        yield "no SKILL.md"
        return
    content = (folder / "SKILL.md").read_bytes()
    if len(content) >= LIMIT:
        yield f"{len(content)} bytes, and the limit is {LIMIT}"
    yield from _front_matter_faults(folder.name, content.decode())
    commands = []
    for page in sorted(folder.rglob("*.md")):
        text = page.read_text(encoding="utf-8")
        links = [page.parent / target for target in re.findall(r"\]\(([\w./-]+)[#)]", text)]
        for path in {*links, *(folder / name for name in OWN_FILE.findall(text))}:
            if not path.exists():
                yield f"no file {path.relative_to(folder).as_posix()}"
        commands += [found[1] for line in code_lines(text) if (found := COMMAND.search(line))]
    if not commands:
        yield "no review-loop command"
    for command in commands:
        yield from _command_faults(command, cli)


def _front_matter_faults(name, text):
    block = re.match(r"---\n(.*?)\n---\n", text, re.DOTALL)
    try:
        fields = block and yaml.safe_load(block[1])
    except yaml.YAMLError:
        fields = None
    if not isinstance(fields, dict):
        yield "no valid front matter"
        return
    if fields.get("name") != name:
        yield "its name is not its folder's"
    if not isinstance(fields.get("description"), str) or not 0 < len(fields["description"]) <= 1024:
        yield "no description of 1 to 1024 characters"
    yield from (f"unknown key {key}" for key in fields if key not in KEYS)


def code_lines(markdown):
    """The code in a page, from blocks and from spans, with continued lines joined."""
    for block in MarkdownIt().parse(markdown):
        for token in block.children or [block]:
            if token.type in ("fence", "code_block", "code_inline"):
                yield from map(str.strip, token.content.replace("\\\n", " ").splitlines())


def _command_faults(line, cli):
    words = re.sub(r""""[^"]*"|'[^']*'| #.*""", " TEXT ", line).replace("[", " ").replace("]", " ").split()
    command, context = cli, click.Context(cli)
    while isinstance(command, click.Group) and words and words[0][0].islower():
        name = words.pop(0)
        if not (command := command.get_command(context, name)):
            yield f"no command {name}"
            return
    known = {
        option for parameter in command.get_params(context) for option in parameter.opts + parameter.secondary_opts
    }
    if command is cli:
        known.add("--set-up")  # The launcher's own.
    options = (word.partition("=")[0] for word in words if word.startswith("--") and word != "--")
    yield from (f"no option {option}" for option in options if option not in known)

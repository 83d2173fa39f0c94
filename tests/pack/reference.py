"""Writes docs/reference/commands.md from what `--help` prints. Run it with `scripts/check --reference`."""

from collections import Counter
from inspect import cleandoc
from pathlib import Path

import click

from pack import schemas
from review_loop.cli import cli

FILE = Path(__file__).resolve().parents[2] / "docs/reference/commands.md"
_SHARED_BY = 6  # Commands.


def commands(command=cli, parent=None, name="review-loop"):
    """Each command's context, with groups before their members."""
    context = click.Context(command, parent, name)
    yield context
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            if not (member := command.get_command(context, each)).hidden:
                yield from commands(member, context, each)


def text():
    top, *contexts = commands()
    uses = Counter(option for context in contexts for option in _options(context))
    shared = sorted(option for option, number in uses.items() if number >= _SHARED_BY)
    index = [f"[`{x.info_name}`](#{x.info_name})" for x in contexts if x.parent is top]
    parts = ["# Commands", "<!-- Written by `scripts/check --reference`. Edit the commands' help instead. -->"]
    parts += [_help(top).partition("\n\n")[2], " ".join(index), "Many commands share these options.", _table(shared)]
    for context in contexts:
        options, name = _options(context), context.command_path.removeprefix("review-loop ")
        own, also = [x for x in options if x not in shared], [f"`{x[0].split()[0]}`" for x in options if x in shared]
        usage = [each for each in context.command.collect_usage_pieces(context) if each != "[OPTIONS]"]
        is_group = isinstance(context.command, click.Group)
        parts += [f"{'##' if context.parent is top else '###'} {name}"]
        parts += [f"`{' '.join([context.command_path, *usage])}`"] * (bool(usage) and not is_group)
        parts += [_help(context), _table(own), also and f"{'Also' if own else 'Options'}: {', '.join(also)}."]
    return "\n\n".join(filter(None, parts)) + "\n"


def _options(context):
    return [
        record
        for each in context.command.params
        if isinstance(each, click.Option) and (record := each.get_help_record(context))
    ]


def _help(context):
    return cleandoc(context.command.help).replace("\b\n", "")


def _table(options):
    rows = [f"`{flags}` | {meaning}".replace("|", "\\|").replace("` \\| ", "` | ", 1) for flags, meaning in options]
    return "\n".join(f"| {row} |" for row in ["Option | Meaning", "--- | ---", *rows]) if rows else ""


if __name__ == "__main__":
    for file, content in {FILE: text(), **schemas.texts()}.items():
        file.write_text(content, encoding="utf-8", newline="\n")

"""The command line: parse, call one function, print."""

import atexit
import gc
import importlib
import io
import os
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import click

from review_loop import __version__
from review_loop.errors import Failure, Unfinished
from review_loop.masking import mask
from review_loop.render.escape import printable

RENUMBERED = "review_loop.renumbered"  # In click's `meta`: this command was the one to tell of new numbers.
_COMMANDS = (
    "route", "review", "lessons", "spec", "mutate", "findings", "apprentice", "ledger", "panel",
    "gate", "github", "serve", "risk", "score", "golden", "trials", "dashboard", "init", "doctor", "demo",
)  # fmt: skip


class _Commands(click.Group):
    """Each command is imported when it is called for, and every failure leaves by this one boundary."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"review_loop.cli.{cmd_name}"), cmd_name)
        for each in (command, *getattr(command, "commands", {}).values()):
            each.short_help = each.get_short_help_str(limit=200)  # So that a list of commands wraps it.
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "route" or args[:2] == ["lessons", "check"]:  # These two never write.
            _warn_of_waiting_ledgers()
        elif not {"-h", "--help"}.intersection(args):
            _join_state()
            ctx.meta[RENUMBERED] = _tell_of_new_numbers()
        if args[0] == "spec":  # It writes in the working tree, wherever it runs.
            ctx.call_on_close(_join_state)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Failure as failure:
            _fail(failure)
        except (KeyboardInterrupt, click.Abort):
            _fail(Unfinished("interrupted.", "run it again"))
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except OSError as error:
            _fail(Unfinished(f"{error.filename or 'a file'}: {error.strerror}.", "mend that, and run it again"))
        except Exception as error:
            if os.environ.get("REVIEW_LOOP_DEBUG"):
                click.echo(mask(traceback.format_exc()), err=True, nl=False)
            fix = "please report it, with the output of the same command under REVIEW_LOOP_DEBUG=1"
            _fail(Unfinished(f"a bug in review-loop stopped the command: {error!r}", fix))


def _join_state() -> None:
    from review_loop.exchange.joining import join_around

    for warning in join_around(Path.cwd()):
        _warn(warning)


def _tell_of_new_numbers() -> bool:
    from review_loop.exchange.renumbering import take_renumbering

    if warning := take_renumbering(Path.cwd()):
        _warn(warning)
    return bool(warning)


def _warn_of_waiting_ledgers() -> None:
    from review_loop.git.shared_state import ledgers_at_risk

    if files := ledgers_at_risk(Path.cwd()):
        _warn(f"`git clean` would delete {files[0]}. Run `review-loop doctor` once to move it into git's folder.")


def _warn(text: str) -> None:
    click.echo(f"warning: {printable(mask(text))}", err=True)


def show_failure(failure: Failure) -> None:
    click.echo(f"error: {printable(mask(failure.fault))}\nfix:   {printable(mask(failure.fix))}", err=True)


def _fail(failure: Failure) -> NoReturn:
    show_failure(failure)
    sys.exit(failure.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="review-loop", message="%(prog)s %(version)s")
def cli() -> None:
    """Code review that keeps what a team knows.

    Exit codes: 0 done; 1 a check did not pass; 2 bad usage or input; 3 could not finish.
    """


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # Git's file names and our files are UTF-8, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Most objects live to the end of a command, so looking for garbage often, or on the way out, is time lost.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # On Windows click would expand the globs in `--scope`.
    cli(prog_name="review-loop", windows_expand_args=False)

"""The command line: the table of commands, each imported only when it is used, and the error boundary."""

import atexit
import gc
import io
import os
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import click

from review_loop import __version__
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.masking import mask
from review_loop.core.options import RENUMBERED, LazyGroup
from review_loop.core.output.terminal import print_note, show_failure

# The sections of `--help`. Each command is given as `module:function`, under `review_loop`.
COMMANDS = {
    "Daily use": {
        "route": "router.command:route",
        "review": "panel.command:review",
        "lessons": "lessons.command:lessons",
        "findings": "panel.findings.command:findings",
        "spec": "spec.review.command:spec",
        "mutate": "spec.mutants.command:mutate",
        "apprentice": "apprentice.command:apprentice",
    },
    "Set-up": {
        "init": "install.init:init",
        "doctor": "install.doctor:doctor",
        "demo": "install.demo.command:demo",
        "risk": "router.risk.command:risk",
        "serve": "bot.command:serve",
    },
    "Measuring": {
        "score": "scorecard.command:score",
        "golden": "scorecard.golden.command:golden",
        "trials": "scorecard.trials.command:trials",
        "dashboard": "dashboard.command:dashboard",
    },
    "Plumbing, for agents, CI and scripts": {
        "gate": "router.gate.command:gate",
        "github": "bot.command:github",
        "ledger": "panel.ledger.command:ledger",
        "panel": "panel.subagents.command:panel",
    },
}


class _RootGroup(LazyGroup):
    """The top-level command. Its `invoke` is the one error boundary: every failure leaves through it."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.lazy_commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.lazy_commands))
        for title, names in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.load(name).get_short_help_str()) for name in names])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "route" or args[:2] == ["lessons", "check"]:  # These two never write.
            _warn_of_unjoined_ledgers()
        elif not {"-h", "--help"}.intersection(args):
            _join_state()
            ctx.meta[RENUMBERED] = _warn_of_renumbering()
        if args[0] == "spec":  # A spec review is written in the working tree, and backed up afterwards.
            ctx.call_on_close(_join_state)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Failure as failure:
            _exit_with(failure)
        except (KeyboardInterrupt, click.Abort):
            _exit_with(Unfinished("interrupted.", "run it again"))
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except OSError as error:
            _exit_with(Unfinished(f"{error.filename or 'a file'}: {error.strerror}.", "fix that, and run it again"))
        except Exception as error:
            if os.environ.get("REVIEW_LOOP_DEBUG"):
                click.echo(mask(traceback.format_exc()), err=True, nl=False)
            fix = "please report it, with the output of the same command under REVIEW_LOOP_DEBUG=1"
            _exit_with(Unfinished(f"a bug in review-loop stopped the command: {error!r}", fix))


def _join_state() -> None:
    """Move any state that a sandboxed command left in a working tree into the clone's shared state."""
    from review_loop.panel.transfer.joining import join_worktree_state

    for warning in join_worktree_state(Path.cwd()):
        print_note(f"warning: {warning}")


def _warn_of_renumbering() -> bool:
    from review_loop.panel.ledger.numbers import take_renumbering

    if warning := take_renumbering(Path.cwd()):
        print_note(f"warning: {warning}")
    return bool(warning)


def _warn_of_unjoined_ledgers() -> None:
    from review_loop.core.git.shared_state import pending_ledgers

    if files := pending_ledgers(Path.cwd()):
        fix = "Run `review-loop doctor` once to move it into git's folder."
        print_note(f"warning: `git clean` would delete {files[0]}. {fix}")


def _exit_with(failure: Failure) -> NoReturn:
    show_failure(failure)
    sys.exit(failure.exit_code)


def _confirm_from_comments(*arguments: Any) -> object:
    """The part of `ledger miss` that reads GitHub. It is the bot's, and the panel may not import the bot."""
    from review_loop.bot.missed_defects import confirm_from_comments

    return confirm_from_comments(*arguments)


@click.group(
    cls=_RootGroup,
    lazy_commands={name: place for section in COMMANDS.values() for name, place in section.items()},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "obj": _confirm_from_comments},
)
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
    # Most objects live to the end of a command, so collecting garbage often, or at exit, wastes time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # On Windows click would expand the globs in `--scope`.
    cli(prog_name="review-loop", windows_expand_args=False)

"""Rust's tests, run by Cargo in a shell."""

import re

from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.runners.base import Package, SuiteCommand, Toolchain
from review_loop.spec.runners.environment import SuiteEnvironment, has_any, tool_home
from review_loop.spec.runners.results import CaseOutcome, CaseResult

_OUTCOMES = {"ok": CaseOutcome.PASSED, "FAILED": CaseOutcome.FAILED, "ignored": CaseOutcome.SKIPPED}


def _detect(snapshot: Snapshot, folder: str) -> SuiteCommand | None:
    return SuiteCommand("cargo test --offline --no-fail-fast") if has_any(snapshot, folder, "Cargo.toml") else None


def _set_up(env: SuiteEnvironment, _: Package) -> None:
    cargo, rustup = tool_home("CARGO_HOME", ".cargo"), tool_home("RUSTUP_HOME", ".rustup")
    for name in ("registry", "git"):  # What Cargo has downloaded, and not the credentials beside it.
        env.share_in_home(cargo / name, f".cargo/{name}")
    env.readable.append(rustup)
    env.variables |= {"RUSTUP_HOME": str(rustup), "CARGO_NET_OFFLINE": "true"}


def _cases_in_output(command: str, output: str) -> list[CaseResult] | None:
    words = command.split()
    if words[:2] != ["cargo", "test"] or {"-q", "--quiet", "--"}.intersection(words):
        return None
    cases = []
    for name, word in re.findall(r"(?m)^test (\S.*?) \.\.\. (ok|FAILED|ignored)\b", output):
        message = output.partition(f"---- {name} stdout ----\n")[2] if word == "FAILED" else ""
        cases.append(CaseResult(name, "", name, _OUTCOMES[word], re.split(r"\n(?:---- |failures:)", message)[0]))
    return cases


TOOLCHAIN = Toolchain(
    family="rust",
    detect=_detect,
    set_up=_set_up,
    needed_by=("Cargo.toml", ".rs", "cargo"),
    cases_in_output=_cases_in_output,
    build_errors=(r"^error(?:\[E\d+\])?: .*\n +--> (.+?):\d+:\d+$",),
    build_failed="error: could not compile",
)

"""JavaScript's and TypeScript's tests: vitest and jest, whose reports have one shape, or else `npm test`."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.table import suffixes_of
from review_loop.spec.runners import base
from review_loop.spec.runners.base import REPORT, CaseSelection, Package, RunnerReport, SuiteCommand
from review_loop.spec.runners.environment import (
    SuiteEnvironment,
    ask_program,
    folder_and_above,
    folders_above,
    has_any,
    link,
    read_text,
    tool_home,
)
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox.access import find_program
from review_loop.spec.sandbox.process import ProcessResult

_LAUNCHER = r"(?:npx |pnpm (?:exec )?|yarn |(?:\./)?node_modules/\.bin/)?"
_OUTCOMES = {"passed": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED}
_PATH_OPTIONS = "-c -r -t --config --root --rootDir --roots --dir --project --projects --exclude --workspace"
_OVERRIDDEN_OPTION = (
    r"--(?:coverage|collectCoverage|watch(?:All)?|ui|run|bail|passWithNoTests|outputFile|typecheck)(?:[.=].*)?"
)
_CACHE_FOLDERS = (".cache", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".tmp")  # The tests get their own.


class _NodeRunner(base.SuiteRunner):
    suffixes = suffixes_of("javascript")
    searches_dot_folders = True
    script: ClassVar[str]  # Its path in `node_modules`.
    subcommand: ClassVar[tuple[str, ...]] = ()

    def command_line(self, selection: CaseSelection) -> list[str]:
        scripts = (modules / self.script for modules in _module_folders(self.env, self.package))
        script = next(filter(Path.is_file, scripts), None)
        if "node" not in self.env.programs:
            raise Failure(f"the tests run on {self.name}, and Node.js was not found.", "install it, and put it on PATH")
        if script is None:
            raise Failure(
                f"{self.name} is not installed for {self.package.folder or 'this repository'}.",
                "install the project's dependencies into node_modules, as with: npm install",
            )
        words = self.arguments(selection, _PATH_OPTIONS.split())
        kept = (
            word
            for previous, word in zip(["", *words], words, strict=False)
            if not (re.fullmatch(_OVERRIDDEN_OPTION, word) or (previous == "--bail" and word.isdigit()))
        )
        return [str(self.env.programs["node"]), str(script), *self.subcommand, *kept]

    def read(self, process: ProcessResult, selection: CaseSelection) -> RunnerReport:
        try:
            report = json.loads(self.env.copy.read_extra(REPORT) or b"")
            cases = [case for file in report["testResults"] for case in self._cases(file)]
        except (ValueError, LookupError, TypeError):
            return RunnerReport([], process.code)
        return selection.narrow(cases, process.code)

    def _selected_paths(self, selection: CaseSelection) -> list[str]:
        return [str(self.env.copy.root / file) for file in dict.fromkeys(selection.files)]

    def _cases(self, file: dict[str, Any]) -> Iterator[CaseResult]:
        path, tests = self.env.repository_path(file["name"]), file["assertionResults"]
        for test in tests:
            name = " ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
            outcome = _OUTCOMES.get(test["status"], CaseOutcome.SKIPPED)
            yield CaseResult(f"{path}::{name}", path, name, outcome, "\n".join(test["failureMessages"] or ()))
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            message = (file.get("message") or "").replace("● Test suite failed to run", "")
            yield CaseResult(path, path, "", CaseOutcome.ERROR if tests else CaseOutcome.UNBUILT, message)


class Vitest(_NodeRunner):
    name = "vitest"
    command_pattern = rf"{_LAUNCHER}vitest(?: run| watch)?"
    script = "vitest/vitest.mjs"
    subcommand = ("run",)

    def prepare(self, selection: CaseSelection) -> list[str]:
        return [
            *self.command_line(selection), *self._selected_paths(selection),
            "--reporter=dot", "--reporter=json", f"--outputFile.json={self.env.copy.extras / REPORT}",
            "--typecheck.enabled=false",  # It writes into vitest's own folder, and tests no behaviour.
            "--coverage.enabled=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip


class Jest(_NodeRunner):
    name = "jest"
    command_pattern = rf"{_LAUNCHER}jest"
    script = "jest/bin/jest.js"

    def prepare(self, selection: CaseSelection) -> list[str]:
        chosen = ["--runTestsByPath", *self._selected_paths(selection)] if selection.files else []
        return [
            *self.command_line(selection), *chosen,
            "--reporters=default", f"--reporters={self.env.copy.extras / 'node/jest-reporter.cjs'}",
            "--coverage=false", "--watchman=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip


def installed_copies(env: SuiteEnvironment, path: str) -> Iterator[Path]:
    for folder in folders_above(path):
        if isinstance(name := _manifest(env.snapshot, folder).get("name"), str):
            for modules in env.installed.node_modules:
                yield (env.copy.checkout / modules / name / path[len(folder) :].lstrip("/")).resolve()
            return


def _detect(snapshot: Snapshot, folder: str) -> SuiteCommand | None:
    manifest = _manifest(snapshot, folder)
    tables = {key: value for key, value in manifest.items() if isinstance(value, dict)}
    script = str(tables.get("scripts", {}).get("test", ""))
    # From a script such as `lint && vitest`, run only the tests: a mutant that only fails lint is not caught.
    for step in (script, *script.split("&&")):
        if base.parse_invocation(step, (Vitest, Jest)):
            return SuiteCommand(step.strip())
    dependencies = tables.get("dependencies", {}) | tables.get("devDependencies", {})
    for name in ("vitest", "jest"):
        configs = (f"{name}.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts", "json"))
        if (name in dependencies or name in manifest or has_any(snapshot, folder, *configs)) and name not in script:
            return SuiteCommand(name)
    return SuiteCommand("npm test") if script.strip() and "no test specified" not in script else None


def _manifest(snapshot: Snapshot, folder: str) -> dict[str, Any]:
    try:
        manifest = json.loads(read_text(snapshot, folder, "package.json"))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _set_up(env: SuiteEnvironment, package: Package) -> None:
    found = find_program("node", env.copy.checkout)
    if found and (program := ask_program(found, "-p", "process.execPath")):
        env.use_program("node", Path(program))
    for modules in env.installed.node_modules:
        if env.copy.is_safe_path(modules) and not os.path.lexists(env.copy.root / modules):
            env.readable.append(env.copy.checkout / modules)
            _link_modules(env, env.copy.checkout / modules, env.copy.root / modules)
    env.prepend("PATH", (modules / ".bin" for modules in _module_folders(env, package)))
    corepack = tool_home("COREPACK_HOME", ".cache/node/corepack")  # It holds pnpm and yarn.
    env.readable.append(corepack)
    env.variables |= {"COREPACK_HOME": str(corepack), "npm_config_update_notifier": "false"}


def _module_folders(env: SuiteEnvironment, package: Package) -> Iterator[Path]:
    return filter(Path.is_dir, (env.copy.root / each / "node_modules" for each in folder_and_above(package.folder)))


def _link_modules(env: SuiteEnvironment, source: Path, target: Path) -> None:
    """Build a `node_modules` of links. The repository's own packages point into the copy; others to the install."""
    target.mkdir(parents=True)
    checkout = env.copy.checkout
    for entry in source.iterdir():
        if entry.name in _CACHE_FOLDERS:
            continue
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _link_modules(env, entry, target / entry.name)
            continue
        # Follow only one link: the change could have supplied the next.
        real = Path(os.path.normpath(source.resolve() / entry.readlink())) if entry.is_symlink() else entry
        is_installed = any(real.is_relative_to(checkout / modules) for modules in env.installed.node_modules)
        if real.is_relative_to(checkout) and entry.is_symlink() and (source.name == ".bin" or not is_installed):
            real = env.copy.root / real.relative_to(checkout)
        elif not is_installed:  # Linked from a store or another project, where its dependencies are.
            env.readable.append(next((each for each in reversed(real.parents) if each.name == "node_modules"), real))
        link(target / entry.name, real, entry.is_dir())


TOOLCHAIN = base.Toolchain(
    family="javascript",
    detect=_detect,
    set_up=_set_up,
    needed_by=("package.json", ".js", ".mjs", ".cjs", ".ts", "node", "npm", "npx", "vitest", "jest"),
    runners=(Vitest, Jest),
    load_marker=lambda token, _: f'// @ts-ignore\n;globalThis.process?.stderr?.write("{token}\\n");',
    build_errors=(
        r"^(\S.*?\.[cm]?tsx?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*",
        r"^(?:.*Exception during run: )?(?:file://)?(/.*?\.[cm]?[jt]sx?):\d+\n(?:.*\n){1,3}SyntaxError: .*",
    ),
    build_failed=r"error\W+(?:\d+m\W*)*TS\d{4}",
)

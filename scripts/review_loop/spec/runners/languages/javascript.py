"""vitest and jest, whose reports have one shape.

Node.js, and a `node_modules` of links: to what is installed, but to the copy for the workspace's own packages.
"""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from review_loop.core.errors import Failure
from review_loop.spec.runners.detect import folders_above, node_manifest
from review_loop.spec.runners.environment import SuiteEnvironment, ask_program, find_program, link
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.runners.runner import REPORT, CaseSelection, RunnerReport, SuiteRunner, selected_cases
from review_loop.spec.sandbox.process import ProcessResult

_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".tmp")  # The tests get their own.


def set_up_node(site: SuiteEnvironment) -> None:
    found = find_program("node", site.copy.checkout)
    if found and (program := ask_program(found, "-p", "process.execPath")):
        site.use("node", Path(program))
    for modules in site.installed.node:
        if site.copy.can_hold(modules) and not os.path.lexists(site.copy.root / modules):
            site.readable.append(site.copy.checkout / modules)
            _mirror(site, site.copy.checkout / modules, site.copy.root / modules)
    site.put_first("PATH", (modules / ".bin" for modules in module_folders(site)))
    corepack = Path(os.environ.get("COREPACK_HOME") or Path.home() / ".cache/node/corepack")  # Holds pnpm and yarn.
    site.readable.append(corepack)
    site.environment |= {"COREPACK_HOME": str(corepack), "npm_config_update_notifier": "false"}


def module_folders(site: SuiteEnvironment) -> Iterator[Path]:
    """Where Node.js looks for the package's dependencies, nearest first."""
    for folder in folders_above(posixpath.join(site.package.folder, "file")):
        if (modules := site.copy.root / folder / "node_modules").is_dir():
            yield modules


def installed_copies(site: SuiteEnvironment, path: str) -> Iterator[Path]:
    """The same file in installed copies of its package."""
    for folder in folders_above(path):
        if isinstance(name := node_manifest(site.snapshot, folder).get("name"), str):
            for modules in site.installed.node:
                yield (site.copy.checkout / modules / name / path[len(folder) :].lstrip("/")).resolve()
            return


def _mirror(site: SuiteEnvironment, source: Path, target: Path) -> None:
    target.mkdir(parents=True)
    checkout = site.copy.checkout
    for entry in source.iterdir():
        if entry.name in _CACHES:
            continue
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _mirror(site, entry, target / entry.name)
            continue
        # One step only: further on, a link could be the change's own.
        real = Path(os.path.normpath(source.resolve() / entry.readlink())) if entry.is_symlink() else entry
        is_installed = any(real.is_relative_to(checkout / modules) for modules in site.installed.node)
        if real.is_relative_to(checkout) and entry.is_symlink() and (source.name == ".bin" or not is_installed):
            real = site.copy.root / real.relative_to(checkout)
        elif not is_installed:  # Linked from a store or another project, where its dependencies are.
            site.readable.append(next((each for each in reversed(real.parents) if each.name == "node_modules"), real))
        link(target / entry.name, real, entry.is_dir())


_OUTCOMES = {"passed": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED}
_TAKES_A_PATH = "-c -r -t --config --root --rootDir --roots --dir --project --projects --exclude --workspace"
_OURS = r"--(?:coverage|collectCoverage|watch(?:All)?|ui|run|bail|passWithNoTests|outputFile|typecheck)(?:[.=].*)?"
_LONGEST_PATTERN = 20_000


class _NodeRunner(SuiteRunner):
    script: str

    def start(self, selection: CaseSelection, *command: str) -> list[str]:
        name = self.package.runner
        script = next((path for each in module_folders(self.site) if (path := each / self.script).is_file()), None)
        if "node" not in self.site.programs:
            raise Failure(f"the tests run on {name}, and Node.js was not found.", "install it, and put it on PATH")
        if script is None:
            raise Failure(
                f"{name} is not installed for {self.package.folder or 'this repository'}.",
                "install the project's dependencies into node_modules, as with: npm install",
            )
        return [str(self.site.programs["node"]), str(script), *command, *self._typed(selection)]

    def chosen(self, selection: CaseSelection) -> list[str]:
        files = [*selection.files, *(each.partition("::")[0] for each in selection.ids)]
        names = [each.partition("::")[2] for each in selection.ids]
        pattern = "|".join(re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name) for name in names)
        by_name = not selection.files and all(names) and 0 < len(pattern) < _LONGEST_PATTERN
        paths = (str(self.site.copy.root / file) for file in dict.fromkeys(files))
        return [*paths, *([f"--testNamePattern=^ ?({pattern})$"] if by_name else [])]

    def read(self, ended: ProcessResult, selection: CaseSelection) -> RunnerReport:
        try:
            report = json.loads(self.site.copy.read_note(REPORT) or b"")
            cases = [case for file in report["testResults"] for case in self._cases(file)]
        except (ValueError, LookupError, TypeError):
            return RunnerReport([], ended.code)
        return selected_cases(cases, ended, selection)

    def _typed(self, selection: CaseSelection) -> Iterator[str]:
        words = self.options(selection, _TAKES_A_PATH.split())
        for before, word in zip(["", *words], words, strict=False):
            if not (re.fullmatch(_OURS, word) or (before == "--bail" and word.isdigit())):
                yield word

    def _cases(self, file: dict[str, Any]) -> Iterator[CaseResult]:
        path, tests = self.site.from_top(file["name"]), file["assertionResults"]
        for test in tests:
            name = " ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
            outcome, message = (
                _OUTCOMES.get(test["status"], CaseOutcome.SKIPPED),
                "\n".join(test["failureMessages"] or ()),
            )
            yield CaseResult(f"{path}::{name}", path, name, outcome, message, (test.get("duration") or 0) / 1000)
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            message = (file.get("message") or "").replace("● Test suite failed to run", "")
            yield CaseResult(path, path, "", CaseOutcome.ERROR if tests else CaseOutcome.UNBUILT, message)


class Vitest(_NodeRunner):
    script = "vitest/vitest.mjs"

    def base(self) -> list[str]:
        return self.start(CaseSelection(), "run")

    def prepare(self, selection: CaseSelection) -> list[str]:
        return [
            *self.start(selection, "run"), *self.chosen(selection),
            "--reporter=dot", "--reporter=json", f"--outputFile.json={self.site.copy.notes / REPORT}",
            "--typecheck.enabled=false",  # It writes into vitest's own folder, and tests no behaviour.
            "--coverage.enabled=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip


class Jest(_NodeRunner):
    script = "jest/bin/jest.js"

    def base(self) -> list[str]:
        return self.start(CaseSelection())

    def prepare(self, selection: CaseSelection) -> list[str]:
        return [
            *self.start(selection), *([] if selection.is_all else ["--runTestsByPath", *self.chosen(selection)]),
            "--reporters=default", f"--reporters={self.site.copy.notes / 'node/jest-reporter.cjs'}",
            "--coverage=false", "--watchman=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip

"""Node.js, and a `node_modules` of links: to what is installed, but to the copy for the workspace's own packages."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from review_loop.suites.detect import folders_above, node_manifest
from review_loop.suites.toolchains.tools import Site, ask, link, which

_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".tmp")  # The tests get their own.


def lend_node(site: Site) -> None:
    found = which("node", site.copy.checkout)
    if found and (program := ask(found, "-p", "process.execPath")):
        site.use("node", Path(program))
    for modules in site.installed.node:
        if site.copy.can_hold(modules) and not os.path.lexists(site.copy.root / modules):
            site.readable.append(site.copy.checkout / modules)
            _mirror(site, site.copy.checkout / modules, site.copy.root / modules)
    site.put_first("PATH", (modules / ".bin" for modules in module_folders(site)))
    corepack = Path(os.environ.get("COREPACK_HOME") or Path.home() / ".cache/node/corepack")  # Holds pnpm and yarn.
    site.readable.append(corepack)
    site.environment |= {"COREPACK_HOME": str(corepack), "npm_config_update_notifier": "false"}


def module_folders(site: Site) -> Iterator[Path]:
    """Where Node.js looks for the package's dependencies, nearest first."""
    for folder in folders_above(posixpath.join(site.package.folder, "file")):
        if (modules := site.copy.root / folder / "node_modules").is_dir():
            yield modules


def installed_twins(site: Site, path: str) -> Iterator[Path]:
    """The same file in installed copies of its package."""
    for folder in folders_above(path):
        if isinstance(name := node_manifest(site.snapshot, folder).get("name"), str):
            for modules in site.installed.node:
                yield (site.copy.checkout / modules / name / path[len(folder) :].lstrip("/")).resolve()
            return


def _mirror(site: Site, source: Path, target: Path) -> None:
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

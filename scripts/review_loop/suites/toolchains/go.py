"""Go, with the user's modules and a build cache that starts as warm as theirs."""

import contextlib
import json
import os
from pathlib import Path

from review_loop.suites.toolchains.tools import Site, ask, which

# These are part of the build cache's keys, and may come from a file in the home folder.
_SETTINGS = ("GOFLAGS", "GOEXPERIMENT", "GOTOOLCHAIN", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_LDFLAGS")


def lend_go(site: Site) -> None:
    found = which("go", site.copy.checkout)
    answer = found and ask(found, "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE", *_SETTINGS)
    if not found or not answer:
        return
    settings = json.loads(answer)
    root, modules, cache = (Path(settings[name]) for name in ("GOROOT", "GOMODCACHE", "GOCACHE"))
    site.use("go", root / "bin" / found.name if (root / "bin" / found.name).is_file() else found)
    site.readable += [root, modules, cache]
    own = {"GOROOT": str(root), "GOMODCACHE": str(modules), "GOCACHE": str(_seed(site, cache)), "GOPROXY": "off"}
    site.environment = {name: settings[name] for name in _SETTINGS if settings.get(name)} | site.environment | own
    telemetry = site.copy.home / ".config/go/telemetry"  # Or each new home starts a process to upload it.
    telemetry.mkdir(parents=True)
    (telemetry / "mode").write_text("off", encoding="ascii")


def _seed(site: Site, cache: Path) -> Path:
    """A link to each entry. Were the user's cache writable, a change could plant code in their later builds."""
    seeded = site.copy.home / "go-build"
    seeded.mkdir()
    with contextlib.suppress(OSError):  # Windows may not allow links. The cache then starts cold.
        for folder in cache.glob("[0-9a-f][0-9a-f]"):
            os.mkdir(target := seeded / folder.name)
            for name in os.listdir(folder):
                os.symlink(f"{folder}/{name}", f"{target}/{name}")
    return seeded

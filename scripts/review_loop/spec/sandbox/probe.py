"""Prove that a sandbox works: a program inside it tries to reach decoy files and sockets."""

import contextlib
import json
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from review_loop.core.policy.run_limits import Limits
from review_loop.core.text import list_first, shorten
from review_loop.spec.sandbox.access import AccessRules, access_rules
from review_loop.spec.sandbox.process import HELPER_RUNTIME, PYTHON, Launch, SandboxedProcess
from review_loop.spec.sandbox.scratch_folder import scratch_folder

Confine = Callable[[Launch, AccessRules], Launch]

_PROGRAM = Path(__file__).with_name("probe_program.py")
_LIMITS = Limits(seconds=60)


def probe_sandbox(confine: Confine) -> str:
    """Return "" if the sandbox works, or else the end of a sentence that starts with its name."""
    with scratch_folder() as scratch, contextlib.ExitStack() as servers:
        writable, readable, outside = scratch / "run/in", scratch / "readable", scratch / "out"
        for folder in (writable, readable, outside):
            folder.mkdir(parents=True)
            (folder / "file").write_bytes(b"probe")
        named_port, other_port = _listen_on_loopback(servers), _listen_on_loopback(servers)
        settings = {
            "readable": str(readable),
            "outside": str(outside),
            "named_port": named_port,
            "other_port": other_port,
            "has_socket": _listen_at(outside / "socket", servers),
            "process": os.getpid(),
        }
        services = [named_port] if named_port else []
        rules = access_rules(writable, [readable, _PROGRAM, *HELPER_RUNTIME], [Path.home().resolve()], services)
        environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        launch = Launch([PYTHON, "-I", "-S", "-B", str(_PROGRAM), json.dumps(settings)], writable, environment, _LIMITS)
        before = _file_states(readable, outside)
        with SandboxedProcess(confine(launch, rules), writable.parent, pipes=False) as process:
            ended = process.wait()
        last_line = ended.output.strip().rpartition("\n")[2]
        try:
            refused, escaped = json.loads(last_line)
        except (ValueError, TypeError):
            return f"cannot run here ({shorten(last_line, 100) or f'the probe {ended.explain(_LIMITS)}'})"
        if _file_states(readable, outside) != before:
            escaped.insert(0, "change a file outside")
    if escaped:
        return f"is not safe (a probe could {list_first(escaped)})"
    return f"cannot run tests here (a probe could not {list_first(refused)})" if refused else ""


def _listen_on_loopback(servers: contextlib.ExitStack) -> int | None:
    with contextlib.suppress(OSError):
        server = servers.enter_context(socket.create_server(("127.0.0.1", 0)))
        socket.create_connection(server.getsockname(), 5).close()
        return int(server.getsockname()[1])
    return None


def _listen_at(path: Path, servers: contextlib.ExitStack) -> bool:
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        name = str(path)
        if sys.platform == "linux":  # The path of a socket may have only about 100 bytes.
            folder = os.open(path.parent, os.O_PATH)
            stack.callback(os.close, folder)
            name = f"/proc/self/fd/{folder}/{path.name}"
        servers.enter_context(socket.create_server(name, family=socket.AF_UNIX))
        return True
    return False


def _file_states(*folders: Path) -> dict[Path, tuple[int, ...]]:
    found = {path: path.lstat() for folder in folders for path in folder.iterdir()}
    return {path: (each.st_mode, each.st_size, each.st_mtime_ns, each.st_nlink) for path, each in found.items()}

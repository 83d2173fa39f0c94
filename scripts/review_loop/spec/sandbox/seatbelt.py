"""The command line that puts a program inside Seatbelt, the sandbox of macOS."""

from pathlib import Path

from review_loop.spec.sandbox.access import SYSTEM, AccessRules
from review_loop.spec.sandbox.process import Launch

PROGRAM = "/usr/bin/sandbox-exec"

# The last matching rule wins, but only among rules for the same operation, so every read rule uses these names.
_READ = "file-read-data file-read-xattr"
# `(deny default)` leaves process-info allowed, and that gives away the environment of the user's other processes.
# The dynamic loader reads the top folder. The one Mach service looks up users and groups.
_BASE = f"""\
(version 1)
(deny default)
(deny process-info*)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata)
(allow {_READ} (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow {_READ} file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name "kern.argmax") (sysctl-name "kern.boottime")
  (sysctl-name "kern.hostname") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version") (sysctl-name "sysctl.proc_cputype") (sysctl-name "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow ipc-posix-sem)
(allow system-socket (socket-domain AF_UNIX))"""


def confine(program: str, launch: Launch, rules: AccessRules) -> Launch:
    parameters: dict[Path, str] = {}

    def parameter(path: Path) -> str:
        """A path is passed as a parameter, so none of its characters is ever read as part of the profile."""
        name = parameters.setdefault(path.resolve(), f"PATH_{len(parameters)}")
        return f'(param "{name}")'

    verdicts = {path.resolve(): "allow" for path in (*SYSTEM, *rules.readable, rules.writable)}
    verdicts |= {path.resolve(): "deny" for path in (*rules.private, *rules.secrets)}
    writable = f"(subpath {parameter(rules.writable)})"
    profile = [
        _BASE,
        *(f"({verdicts[path]} {_READ} (subpath {parameter(path)}))" for path in sorted(verdicts)),
        f"(allow file-write* {writable})",
        f"(allow network-bind network-inbound (local unix-socket {writable}))",
        f"(allow network-outbound (remote unix-socket {writable}))",
        *(f"(allow network-outbound (remote unix-socket (path-literal {parameter(path)})))" for path in rules.sockets),
        *(f'(allow network-outbound (remote tcp "localhost:{port}"))' for port in rules.ports),
    ]
    definitions = (f"-D{name}={path}" for path, name in parameters.items())
    # For a missing program sandbox-exec itself exits 71, and a shell 127.
    wrapper = [program, "-p", "\n".join(profile), *definitions, "--", "/bin/sh", "-c", 'exec "$@"', "sh"]
    return launch._replace(wrapper=wrapper)

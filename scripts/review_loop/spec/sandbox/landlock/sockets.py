"""Sockets that reach only the named services, and the servers that the run itself has started."""

import contextlib
import errno
import os
import socket
import sys
from collections.abc import Collection, Iterator

from review_loop.spec.sandbox.landlock.kernel import os_error, syscall
from review_loop.spec.sandbox.landlock.processes import status_of
from review_loop.spec.sandbox.landlock.request import SyscallRequest

_INTERNET = (socket.AF_INET, socket.AF_INET6)
_SOCKET_TYPE_MASK = 0xF
_MAX_ADDRESS_BYTES = 128
_LISTENING = "0A"
_MAPPED_FROM_IPV4 = bytes(10) + b"\xff\xff"


class Sockets:
    def __init__(self, writable: str, ports: Collection[int], paths: Collection[str], fixed_port_marker: str) -> None:
        self._writable, self._ports, self._paths, self._fixed_port_marker = writable, ports, paths, fixed_port_marker
        self._created: dict[int, tuple[int, int]] = {}  # The family and type of each of the run's sockets, by inode.

    def create(self, request: SyscallRequest) -> int | None:
        family, flags, protocol = map(request.integer, range(3))
        kind = flags & _SOCKET_TYPE_MASK
        if (family, protocol) == (socket.AF_NETLINK, socket.NETLINK_ROUTE):  # It lists the network's interfaces.
            return None
        is_tcp = family in _INTERNET and kind == socket.SOCK_STREAM and protocol in (0, socket.IPPROTO_TCP)
        if not is_tcp and not (family == socket.AF_UNIX and kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)):
            raise os_error(errno.EACCES)
        with self._new(family, kind) as made:
            made.setblocking(not flags & socket.SOCK_NONBLOCK)
            return request.give(made.fileno(), bool(flags & socket.SOCK_CLOEXEC))

    def bind(self, request: SyscallRequest) -> None:
        """Only record that a fixed port was bound. Landlock checks socket paths, and ports are confined to loopback."""
        address = request.read_memory(1, 4)
        if int.from_bytes(address[:2], sys.byteorder) in _INTERNET and any(address[2:]):
            with open(self._fixed_port_marker, "wb"):
                pass

    def connect(self, request: SyscallRequest) -> int:
        if not 2 <= request.integer(2) <= _MAX_ADDRESS_BYTES:
            raise os_error(errno.EINVAL)
        address = request.read_memory(1, request.integer(2))
        family = int.from_bytes(address[:2], sys.byteorder)
        if family == socket.AF_UNIX:
            path = os.fsdecode(address[2:].partition(b"\0")[0])
            if not path:  # An abstract socket has no file that could show whose it is.
                raise os_error(errno.ECONNREFUSED)
            with request.pinned(path) as file:
                real = os.readlink(file)
                if real not in self._paths and not real.startswith(f"{self._writable}/"):
                    raise os_error(errno.EACCES)
                return self._connect(request, address[:2] + os.fsencode(file))
        if not _is_loopback(family, address):
            raise os_error(errno.ENETUNREACH)
        port = int.from_bytes(address[2:4], "big")
        if port not in self._ports:
            listeners = set(_listener_inodes(port))
            if not listeners or not all(inode in self._created for inode in listeners):
                raise os_error(errno.ECONNREFUSED)
        return self._connect(request, address)

    def _new(self, family: int, kind: int) -> socket.socket:
        made = socket.socket(family, kind)
        if family in _INTERNET:  # Bind to loopback, which takes a capability to undo, to keep other machines out.
            made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        self._created[os.fstat(made.fileno()).st_ino] = family, kind
        return made

    def _connect(self, request: SyscallRequest, address: bytes) -> int:
        try:
            theirs = _copy_descriptor(request.thread, request.integer(0))
        except PermissionError:  # Docker's default profile refuses pidfd_getfd.
            return self._replace(request, address)
        try:
            return syscall("connect", theirs, address, len(address))
        finally:
            os.close(theirs)

    def _replace(self, request: SyscallRequest, address: bytes) -> int:
        """Replace the caller's socket with a connected one. Options set on the original are lost."""
        number = request.integer(0)
        inode = os.stat(request.descriptor_path(number)).st_ino
        if inode not in self._created:
            raise os_error(errno.ENOTSOCK)
        with open(f"/proc/{request.thread}/fdinfo/{number}", encoding="ascii") as file:
            flags = next(int(line.split()[1], 8) for line in file if line.startswith("flags:"))
        with self._new(*self._created[inode]) as made:
            if made.family in _INTERNET:
                made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            syscall("connect", made.fileno(), address, len(address))
            made.setblocking(not flags & os.O_NONBLOCK)
            request.give(made.fileno(), bool(flags & os.O_CLOEXEC), number)
        return 0


def _copy_descriptor(thread: int, number: int) -> int:
    process = syscall("pidfd_open", status_of(thread, "Tgid"), 0)
    try:
        return syscall("pidfd_getfd", process, number, 0)
    finally:
        os.close(process)


def _is_loopback(family: int, address: bytes) -> bool:
    """An address of all zeros also means this machine."""
    host = address[4:8] if family == socket.AF_INET else address[8:24].removeprefix(_MAPPED_FROM_IPV4)
    is_local = host in (bytes(4), bytes(16), bytes(15) + b"\1") or (len(host) == 4 and host[0] == 127)
    return family in _INTERNET and is_local


def _listener_inodes(port: int) -> Iterator[int]:
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(FileNotFoundError), open(table, encoding="ascii") as file:  # There may be no IPv6.
            next(file)
            for line in file:
                _, local, _, state, _, _, _, _, _, inode, *_ = line.split()
                if state != _LISTENING:  # Those that listen come first.
                    break
                if int(local.rpartition(":")[2], 16) == port:
                    yield int(inode)

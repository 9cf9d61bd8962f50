"""A rehearsal host's first process: `python jail.py ROOT SOCKET_FD HOSTNAME READ_ONLY_PATH...`.

It enters new user, mount, PID, UTS and IPC namespaces, makes ROOT the root, and then starts each
command that arrives on the socket. When the socket closes it exits, and the kernel ends the
host's other processes. It imports only what is built in, so that a host starts at once.
"""

import ctypes
import fcntl
import marshal
import os
import signal
import socket
import struct
import sys
import termios

MACHINE = "/.machine"  # where the real /usr and /bin are, read-only
_NAMESPACES = 0x10000000 | 0x00020000 | 0x20000000 | 0x04000000 | 0x08000000
_BIND, _RECURSIVE, _PRIVATE, _DETACH = 0x1000, 0x4000, 0x40000, 2
_READ_ONLY, _NO_SUID_DEV_EXEC = 1, 2 | 4 | 8
_MOUNT_SETATTR, _AT_RECURSIVE, _AT_FDCWD = 442, 0x8000, -100
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41, "riscv64": 41, "ppc64le": 203, "s390x": 217}
_CAPBSET_DROP = 24
# Root keeps its power over the host's own files and processes, and none over mounts.
_KEPT_CAPABILITIES = {0: "CHOWN", 1: "DAC_OVERRIDE", 3: "FOWNER", 4: "FSETID", 5: "KILL"}
_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "USER": "root", "LANG": "C.UTF-8"}

libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def _mount(
    source: str, target: str, flags: int, kind: bytes | None = None, options: bytes | None = None
) -> None:
    result = libc.mount(
        os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), options
    )
    _check(result, f"mount {target}")


def _bind_read_only(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    else:
        os.close(os.open(target, os.O_CREAT))
    _mount(source, target, _BIND | _RECURSIVE)
    attributes = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    size = ctypes.c_size_t(len(attributes))
    result = libc.syscall(
        _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(target), _AT_RECURSIVE, attributes, size
    )
    _check(result, f"make {source} read-only")


def _enter_namespaces() -> None:
    user, group = os.getuid(), os.getgid()
    _check(libc.unshare(_NAMESPACES), "unshare")
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"0 {user} 1"),
        ("gid_map", f"0 {group} 1"),
    ):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    if child := os.fork():  # only a child is in the new PID namespace
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xFF)


def _enter_root(root: str, read_only: list[str]) -> None:
    _mount("none", "/", _PRIVATE | _RECURSIVE)
    _mount(root, root, _BIND)
    for path in ("/usr", "/bin"):
        _bind_read_only(path, root + MACHINE + path)
    for path in (*read_only, "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty"):
        _bind_read_only(path, root + path)
    # Read-only, since the kernel would let a real root write to /proc/sys from in here.
    _mount("proc", root + "/proc", _READ_ONLY | _NO_SUID_DEV_EXEC, b"proc")
    os.makedirs(root + "/dev/pts", exist_ok=True)
    _mount("devpts", root + "/dev/pts", 0, b"devpts", b"newinstance,ptmxmode=0666")
    os.chdir(root)
    _check(libc.syscall(_PIVOT_ROOT[os.uname().machine], b".", b"."), "pivot_root")
    _check(libc.umount2(b".", _DETACH), "detach the real root")
    os.chdir("/")
    for capability in range(64):
        if capability not in _KEPT_CAPABILITIES:
            libc.prctl(_CAPBSET_DROP, ctypes.c_ulong(capability), 0, 0, 0)


def _run(command: str, environment: dict[str, str], stdio: list[int], status: int) -> None:
    """Run one command, as sshd would, and write its exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (child := os.fork()):
        os.setsid()
        for number, descriptor in enumerate(stdio):
            os.dup2(descriptor, number)
        os.closerange(3, 1024)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        environment = _ENVIRONMENT | environment
        os.chdir(environment["HOME"])
        if "TERM" in environment:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        arguments = ["bash", "-c", command] if command else ["-bash"]
        os.execve("/bin/bash", arguments, environment)
    for descriptor in stdio:
        os.close(descriptor)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.write(status, bytes([code if code >= 0 else 128 - code]))


def main(root: str, descriptor: str, hostname: str, *read_only: str) -> None:
    requests = socket.socket(fileno=int(descriptor))
    try:
        _enter_namespaces()
        socket.sethostname(hostname)
        _enter_root(root, list(read_only))
    except (OSError, KeyError) as error:
        requests.send(str(error).encode())
        os._exit(1)
    os.umask(0o022)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps every orphan
    requests.send(b"ready")
    while True:
        data, ancillary, _, _ = requests.recvmsg(1 << 17, socket.CMSG_SPACE(16))
        if not data:
            os._exit(0)
        kind, text, environment = marshal.loads(data)
        if kind == "hostname":
            socket.sethostname(text)
            continue
        *stdio, status = descriptors = struct.unpack("4i", ancillary[0][2])
        if not os.fork():
            try:
                requests.close()
                _run(text, environment, stdio, status)
            finally:
                os._exit(0)
        for received in descriptors:
            os.close(received)


if __name__ == "__main__":
    main(*sys.argv[1:])

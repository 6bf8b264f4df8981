"""Importing this makes the kernel refuse `unshare`, as a container's default profile does."""

import ctypes
import errno
import platform
import struct

from validation.sandbox import linux

_UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
_PROGRAM = [
    (0x20, 0, 0, 0),  # load the call's number
    (0x15, 0, 1, _UNSHARE),
    (0x06, 0, 0, 0x00050000 | errno.EPERM),
    (0x06, 0, 0, 0x7FFF0000),  # allow
]
_code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in _PROGRAM))
linux.prctl(linux.NO_NEW_PRIVILEGES, 1)
linux.prctl(linux.SET_SECCOMP, 2, struct.pack("HP", len(_PROGRAM), ctypes.addressof(_code)))

"""JSON messages over a private socket. Never pickle: the other end may run a row's code."""

import json
import socket
import struct
import time
from typing import Any

MAX_MESSAGE_BYTES = 64 << 20
_LENGTH = struct.Struct("<I")


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def send(self, message: dict[str, Any], timeout: float | None = None) -> None:
        body = json.dumps(message).encode()
        self.connection.settimeout(timeout)
        self.connection.sendall(_LENGTH.pack(len(body)) + body)

    def receive(self, timeout: float | None = None) -> dict[str, Any]:
        """Raises TimeoutError, EOFError, or ValueError for anything that is not a message."""
        deadline = None if timeout is None else time.monotonic() + timeout
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size, deadline))
        if length > MAX_MESSAGE_BYTES:
            raise ValueError(f"a message of {length} bytes")
        try:
            message = json.loads(self._read(length, deadline))
        except RecursionError:
            raise ValueError("a message nested too deeply") from None
        if not isinstance(message, dict):
            raise ValueError("a message that is not an object")
        return message

    def _read(self, count: int, deadline: float | None) -> bytes:
        data = bytearray()
        while len(data) < count:
            if deadline is not None and deadline <= time.monotonic():
                raise TimeoutError
            self.connection.settimeout(None if deadline is None else max(deadline - time.monotonic(), 1e-3))
            try:
                part = self.connection.recv(min(count - len(data), 1 << 20))
            except ConnectionError:
                part = b""
            if not part:
                raise EOFError
            data += part
        return bytes(data)

    def close(self) -> None:
        self.connection.close()

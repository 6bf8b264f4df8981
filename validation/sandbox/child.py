"""The supervisor's handle on one sandboxed process."""

import contextlib
import signal
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Self

from ..contract import RULES, Stop
from .channel import Channel
from .scratch import remove

_KEEPER_SECONDS = 60.0  # a killed process can take long to give back a GPU


@dataclass(frozen=True, slots=True)
class Limits:
    """For a child and everything it starts."""

    memory_gb: float = 16.0
    disk_gb: float = 4.0
    output_mb: float = 16.0
    processes: int = 128


class Network(StrEnum):
    """What a child asks for. Without a network namespace of its own it gets NONE."""

    NONE = "none"
    LOOPBACK = "loopback"
    LOOPBACK_AND_UNIX = "loopback and unix"  # GPU drivers and NCCL need Unix sockets


class ChildFailure(Exception):
    def __init__(self, kind: Literal["timeout", "died", "limit", "error"], message: str) -> None:
        super().__init__(message)
        self.kind, self.message = kind, message


class Child:
    def __init__(self, channel: Channel, keeper: Channel, scratch: Path) -> None:
        self._channel, self._keeper = channel, keeper
        self._ending: dict[str, Any] | None = None
        self.scratch = scratch
        self.means: tuple[str, ...] = ()

    def ask(self, method: str, *, timeout: float, **arguments: Any) -> Any:
        """Calls a method of the child's role. A Stop raised there is raised here."""
        self.send({"method": method, "arguments": arguments}, timeout)
        return self.receive(timeout).get("result")

    def send(self, message: dict[str, Any], timeout: float) -> None:
        # A child that is gone or deaf shows itself in the receive that follows.
        with contextlib.suppress(OSError):
            self._channel.send(message, timeout)

    def receive(self, timeout: float) -> dict[str, Any]:
        try:
            message = self._channel.receive(timeout)
        except TimeoutError:
            self._end()
            raise ChildFailure("timeout", f"no answer within {timeout:.3g} s") from None
        except EOFError:
            raise self._explain_death() from None
        except ValueError as error:
            self._end()
            raise ChildFailure("died", f"the process wrote to the harness's channel: {error}") from None
        if "error" in message:
            raise ChildFailure("error", str(message["error"]))
        if str(message.get("stop")) in RULES:
            raise Stop(message["stop"], str(message.get("message")))
        return message

    def fileno(self) -> int:
        return self._channel.connection.fileno()

    def pause(self) -> None:
        self._tell_keeper("pause")

    def resume(self) -> None:
        self._tell_keeper("resume")

    def close(self) -> None:
        """Returns once the whole process tree is gone."""
        self._end()
        self._channel.close()
        self._keeper.close()
        remove(self.scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _tell_keeper(self, command: str) -> None:
        with contextlib.suppress(OSError):
            self._keeper.send({"command": command}, _KEEPER_SECONDS)

    def _end(self, command: str = "kill") -> dict[str, Any]:
        if self._ending is None:
            self._tell_keeper(command)
            try:
                self._ending = self._keeper.receive(_KEEPER_SECONDS)
            except (EOFError, OSError):
                self._ending = {}
        return self._ending

    def _explain_death(self) -> ChildFailure:
        ending = self._end("await")
        if not ending:
            return ChildFailure("error", "the sandbox itself was killed")
        if ending["limit"]:
            return ChildFailure("limit", ending["limit"])
        code = ending["exit"]
        names = {number.value: number.name for number in signal.Signals}
        how = f"was killed by {names.get(-code, -code)}" if code < 0 else f"exited with code {code}"
        output = ending["output"].strip()
        last_words = f"; its last output: {output}" if output else ""
        return ChildFailure("died", f"the process {how} before it answered{last_words}")

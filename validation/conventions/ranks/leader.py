"""The first process in a group's sandbox. It forks the ranks, relays calls, and says which rank failed."""

import faulthandler
import os
import re
import select
import signal
import socket
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from ...contract import Stop
from ...sandbox import Link
from ...sandbox.channel import Channel, fact_in, serve
from ...sandbox.child import explain_exit

_GRACE_SECONDS = 0.5  # for a death to show, and for a stuck rank to write its stack
_ROW_FRAME = re.compile(r'rank\d+/((?:solution|reference)\.py)", line (\d+)')


class Leader:
    """Runs none of a row's code. After a failure the ranks are out of step, and the group must be closed."""

    def __init__(self, link: Link, size: int) -> None:
        self._channels: list[Channel] = []
        self._pids: list[int] = []
        for rank in range(size):
            ours, theirs = socket.socketpair()
            self._channels.append(Channel(ours))
            if not (pid := os.fork()):
                for inherited in (link.channel, *self._channels):
                    inherited.close()
                _become_rank(rank, Link(Channel(theirs), link.shared_fd))
            theirs.close()
            self._pids.append(pid)

    def start(self, role: str, arguments: dict[str, Any], seconds: float) -> None:
        for rank, channel in enumerate(self._channels):
            channel.send({"role": role, "arguments": arguments | {"rank": rank}})
        self._gather(list(range(len(self._channels))), seconds)

    def relay(self, ranks: list[int], call: dict[str, Any], seconds: float) -> list[Any]:
        for rank in ranks:
            try:
                self._channels[rank].send(call, seconds)
            except OSError:
                raise self._death(rank) from None
        return self._gather(ranks, seconds)

    def _gather(self, ranks: list[int], seconds: float) -> list[Any]:
        waiting = {self._channels[rank].connection: rank for rank in ranks}
        deadline, results = time.monotonic() + seconds, {}
        failure: Exception | None = None
        while waiting and (ready := select.select(waiting, [], [], max(deadline - time.monotonic(), 0))[0]):
            for rank in sorted(map(waiting.pop, ready)):
                reply = self._receive(rank, seconds)
                results[rank] = reply.get("result")
                # The first error is the cause, unless it only reports a peer that has died.
                if not failure and (failure := _failure_in(reply, rank)):
                    deadline = time.monotonic() + _GRACE_SECONDS
        if failure:
            raise failure
        if waiting:
            raise self._hang(list(waiting.values()), seconds)
        return [results[rank] for rank in ranks]

    def _receive(self, rank: int, seconds: float) -> dict[str, Any]:
        try:
            return self._channels[rank].receive(seconds)
        except EOFError:
            raise self._death(rank) from None
        except (ValueError, TimeoutError):
            raise Stop("crash", f"rank {rank} wrote to the harness's channel") from None

    def _death(self, rank: int) -> Stop:
        how, symptom = explain_exit(os.waitstatus_to_exitcode(os.waitpid(self._pids[rank], 0)[1]))
        return Stop("crash", f"rank {rank} {how}{_place(rank)}", symptom)

    def _hang(self, stuck: list[int], seconds: float) -> Stop:
        for rank in stuck:
            os.kill(self._pids[rank], signal.SIGUSR1)
        time.sleep(_GRACE_SECONDS)
        places = ", ".join(f"rank {rank}{_place(rank)}" for rank in stuck)
        return Stop("timeout", f"still running after {seconds:.0f} s: {places}")


def _become_rank(rank: int, link: Link) -> NoReturn:
    try:
        folder = Path(f"rank{rank}")
        folder.mkdir()
        with _stack_file(rank).open("w") as stack:
            faulthandler.enable(stack)
            faulthandler.register(signal.SIGUSR1, stack)
            os.chdir(folder)
            serve(link, [])
    except BaseException:
        link.channel.send({"error": traceback.format_exc(limit=-4)})
    finally:
        os._exit(1)


def _failure_in(reply: dict[str, Any], rank: int) -> Exception | None:
    if "error" in reply:
        return RuntimeError(f"rank {rank}: {reply['error']}")
    return Stop(fact.code, f"rank {rank}: {fact.message}", fact.symptom) if (fact := fact_in(reply)) else None


def _stack_file(rank: int) -> Path:
    return Path(f"rank{rank}.stack")


def _place(rank: int) -> str:
    frame = _ROW_FRAME.search(_stack_file(rank).read_text(errors="replace"))
    return f" ({frame[1]}, line {frame[2]})" if frame else ""

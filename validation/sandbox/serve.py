"""The loop inside a child: builds its role, then answers calls until the supervisor hangs up."""

import os
import pkgutil
import sys
import traceback
from dataclasses import dataclass
from typing import Any, NoReturn

from ..contract import Stop
from .channel import Channel


@dataclass(frozen=True, slots=True)
class Link:
    """A role's connection to the supervisor."""

    channel: Channel
    shared_fd: int | None

    def notify(self, notice: str, **details: Any) -> dict[str, Any]:
        """Interrupts the call in progress to tell the supervisor something, and returns its answer."""
        self.channel.send({"notice": notice, **details})
        return self.channel.receive()


def serve(link: Link, means: list[str]) -> NoReturn:
    opening = link.channel.receive()
    role = pkgutil.resolve_name(opening["role"])(link, **opening["arguments"])
    link.channel.send({"means": means})
    while True:
        try:
            call = link.channel.receive()
        except EOFError:
            os._exit(0)
        reply: dict[str, Any]
        try:
            reply = {"result": getattr(role, call["method"])(**call["arguments"])}
        except Stop as stop:
            reply = {"stop": stop.fact.code, "message": stop.fact.message}
        except SystemExit as leaving:
            sys.stdout.flush()
            os._exit(leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None))
        except Exception:
            reply = {"error": traceback.format_exc(limit=-4)}
        link.channel.send(reply)

"""A Hub client whose requests all end, and whose failures say what to do."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from huggingface_hub import HfApi, get_session, get_token
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from release.model.errors import CheckFailed, InputError
from release.model.progress import Progress
from release.publishing.plan import AGAIN

T = TypeVar("T")
PAUSES = (1, 4, 15, 60)  # seconds before each further attempt
LONGEST_PAUSE = 330  # the Hub counts requests in windows of five minutes
LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"

_MOVED = (409, 412)
_BUSY = (408, 429, 500, 502, 503, 504)


class TransientError(Exception):
    """A failure that is worth another attempt. The request may have taken effect all the same."""

    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


@contextmanager
def connected(timeout: float) -> Iterator[HfApi]:
    """Takes over `send` of the client's shared session.

    The client sets no time-out, overrides the session's in places, and retries some requests but not
    others. This gives each request a time-out and leaves all retrying to `with_retries`, while a proxy or
    certificate that the user set up for the session stays in force.
    """
    token = get_token()
    if token and not (token.isascii() and token.isprintable()):
        raise InputError(f"the Hub token holds characters that no token has; {LOG_IN}")
    session: Any = get_session()  # of httpx or httpx2, by the client's version
    send = session.send

    def guarded(request: Any, **options: Any) -> Any:
        request.extensions["timeout"] = dict.fromkeys(("connect", "read", "write", "pool"), timeout)
        try:
            response = send(request, **options)
        except OfflineModeIsEnabled:
            raise InputError("HF_HUB_OFFLINE is set; unset it to publish") from None
        except Exception as error:
            raise TransientError(
                f"no answer from {request.url.host} ({type(error).__name__}: {error})"
            ) from None
        if response.status_code in _MOVED:
            raise TransientError(f"the repository changed in the meantime (HTTP {response.status_code})")
        if response.status_code in _BUSY:
            state = "is limiting requests" if response.status_code == 429 else "is failing"
            raise TransientError(f"the Hub {state} (HTTP {response.status_code})", _asked_pause(response))
        if response.status_code == 403 or (response.status_code == 401 and request.method != "GET"):
            # The client would pass over some of these, and trip on others that are not JSON.
            said = response.headers.get("X-Error-Message")
            raise HfHubHTTPError("refused", response=response, server_message=said)
        return response

    session.send = guarded
    try:
        yield HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None, token=token or False)
    finally:
        session.send = send


def with_retries(attempt: Callable[[], T], api: HfApi, repository: str, progress: Progress) -> T:
    """Retries transient failures. `attempt` must first read the repository, so as to repeat no write."""

    def without_token(text: str) -> str:
        return text.replace(api.token, "[token]") if isinstance(api.token, str) else text

    pauses = list(PAUSES)
    while True:
        try:
            return attempt()
        except (CheckFailed, InputError):
            raise
        except Exception as error:  # the client raises all kinds, and wraps those of an upload
            cause = error.__cause__ if isinstance(error.__cause__, TransientError | HfHubHTTPError) else error
        if not (isinstance(cause, TransientError) and pauses and cause.pause <= LONGEST_PAUSE):
            raise InputError(without_token(_advice(cause)), file=repository)
        pause = max(pauses.pop(0), cause.pause)
        progress.note(without_token(f"Trying again in {pause:g} s: {cause}."))
        time.sleep(pause)


def _asked_pause(response: Any) -> float:
    limit = parse_ratelimit_headers(response.headers)
    if response.status_code == 429 and limit and limit.remaining == 0:
        return float(limit.reset_in_seconds + 1)  # the figure is rounded
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0


def _advice(error: BaseException) -> str:
    if isinstance(error, TransientError):
        when = f"in {error.pause:g} s" if error.pause else "later"
        return f"{error}. The repository is as it was, or has the whole commit; {when}, {AGAIN}"
    if not isinstance(error, HfHubHTTPError):
        return f"the upload stopped ({type(error).__name__}: {error}); once that is mended, {AGAIN}"
    # Its own text has the address, which for an upload is signed.
    status = error.response.status_code
    said = f"HTTP {status}: {error.server_message}" if error.server_message else f"HTTP {status}"
    if status == 401:
        return f"the Hub does not accept the token ({said}); {LOG_IN}, then {AGAIN}"
    if status == 403:
        return (
            f"the token may not do this ({said}). Without write access, --create-pr proposes a version "
            f"and the owner tags it; with a token that can write there, {AGAIN}"
        )
    return f"the Hub refused ({said}); once that is mended, {AGAIN}"

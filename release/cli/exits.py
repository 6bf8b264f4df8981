"""Turning what can go wrong into a message and an exit code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from release.errors import CheckFailed, InputError
from release.text import printable
from release.validation.contract import SetupError

CHECK_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141  # both as a shell reports death by that signal


@contextmanager
def exit_codes(interrupted: str = "Interrupted.") -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except KeyboardInterrupt:
        print(interrupted, file=sys.stderr)
        sys.exit(INTERRUPTED)
    except CheckFailed as failure:
        print(f"failed: {printable(str(failure))}", file=sys.stderr)
        sys.exit(CHECK_FAILED)
    except (InputError, SetupError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except ModuleNotFoundError as error:
        print(f"error: this command needs the package {error.name}, which is not installed", file=sys.stderr)
        sys.exit(BAD_INPUT)

"""How an operation tells its caller what it is doing."""

from validation.verdict import Verdict


class Progress:
    """Silent. Override the events that you want; `judged` and `note` may come from other threads."""

    def reading(self, subset: str, entries: int, finished: bool) -> None:
        """This many entries of the subset have been read in the current pass."""

    def planned(self, total: int) -> None:
        """This many kernels will be judged."""

    def judged(self, verdict: Verdict) -> None:
        """One of them has been."""

    def note(self, text: str) -> None:
        """Something that a person should know."""

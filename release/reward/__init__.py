"""Rewards for verl and for TRL's GRPO. All calls in a process share one warm judge."""

import atexit
import contextlib
import functools
import logging
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import fields
from typing import Any, TypeVar

from release.judge import Judge
from release.model.entry import Entry
from release.model.errors import InputError, choose_from, describe
from release.model.progress import Progress
from release.reward.scores import Scores
from release.sources.row import decoded
from release.validation.contract import Device, Settings, Status

__all__ = ["Scores", "close", "compute_score", "trl_reward"]

T = TypeVar("T", Settings, Scores)
Fields = Mapping[str, Any]

_LOG = logging.getLogger("release.reward")


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str | Fields,
    extra_info: Fields | None = None,
    *,
    settings: Settings | Fields | None = None,
    scores: Scores | Fields | None = None,
    reward_router_address: object = None,  # verl passes these two where it has a reward model
    reward_model_tokenizer: object = None,
) -> dict[str, Any]:
    """verl's reward function. `ground_truth` is the task's source, or as `release export` writes it."""
    scoring = _configured(Scores, scores)
    [entry] = _judged([solution_str], [_task(ground_truth, extra_info)], settings, scoring)
    outcome = scoring.outcome(entry)
    return {  # verl averages what is not text, so there is no null among these
        "score": scoring.score(entry),
        "acc": float(outcome in ("correct", "faster")),
        "faster": float(outcome == "faster"),
        "outcome": outcome,
        "feedback": scoring.feedback(entry),
    }


def trl_reward(
    completions: Sequence[str | Sequence[Fields]],
    *,
    settings: Settings | Fields | None = None,
    scores: Scores | Fields | None = None,
    **columns: Any,
) -> list[float]:
    """TRL's reward function. The dataset is a verl export, or has each task's source in `reference`."""
    scoring = _configured(Scores, scores)
    if "reward_model" in columns:
        truths = [each.get("ground_truth") for each in columns["reward_model"]]
    elif "reference" in columns:
        truths = columns["reference"]
    else:
        raise InputError("the dataset needs a column `reference` with each task's source, or `reward_model`")
    tasks = map(_task, truths, columns.get("extra_info") or [None] * len(truths))
    answers = [each if isinstance(each, str) else _last_answer(each) for each in completions]
    return [scoring.score(entry) for entry in _judged(answers, list(tasks), settings, scoring)]


@atexit.register
def close() -> None:
    """Ends the shared judge, which frees its GPUs. The next call starts another."""
    _shared.close()


def _configured(kind: type[T], given: T | Fields | None) -> T:
    """A trainer's configuration holds plain mappings."""
    if isinstance(given, kind):
        return given
    place, names = kind.__name__.lower(), [each.name for each in fields(kind)]
    if not isinstance(given := given or {}, Mapping):
        raise InputError(f"expected a {kind.__name__} or its fields, found {describe(given)}", field=place)
    for name in given.keys() - names:
        raise InputError(f"{describe(name)} is not known; {choose_from(names, str(name))}", field=place)
    try:
        return kind(**given)
    except (TypeError, ValueError) as error:
        raise InputError(str(error), field=place) from None


def _task(ground_truth: object, extra_info: Fields | None) -> dict[str, Any]:
    """The arguments for `Judge.submit`."""
    truth, extra = decoded(ground_truth), extra_info or {}
    if not isinstance(truth, Mapping):
        truth = {"pytorch_module_code": truth}
    reference = truth.get("pytorch_module_code") or truth.get("pytorch_functional_code")
    if not isinstance(reference, str) or "get_inputs" not in reference:
        cause = "expected a task's source, with `get_inputs`, or a mapping with that in pytorch_module_code"
        raise InputError(f"{cause}; found {describe(ground_truth)}", field="ground_truth")
    language = extra.get("language")
    return {
        "reference": reference,
        "functional": truth.get("pytorch_functional_code"),
        "baseline": extra.get("baseline_code"),
        "entry_point": extra.get("entry_point"),
        # AMD's own rows state none, and much HIP reads as CUDA.
        "language": "hip" if language is None and truth.get("hip_code") else language,
    }


def _last_answer(messages: Sequence[Fields]) -> str:
    answers = [each.get("content") for each in messages if each.get("role") == "assistant"]
    return next(filter(None, reversed(answers)), "")


def _judged(
    answers: Sequence[str], tasks: Sequence[Fields], settings: Settings | Fields | None, scores: Scores
) -> list[Entry]:
    chosen = _configured(Settings, settings)
    with contextlib.ExitStack() as ending:
        futures = []
        for answer, task in zip(answers, tasks, strict=True):
            futures.append(_shared.submit(chosen, kernel=answer, **task))
            ending.callback(futures[-1].cancel)
        entries = [future.result() for future in futures]
    for entry in entries:
        if entry.status is Status.EMULATED and chosen.device is not Device.CPU:
            _warn_once("No GPU was found, so kernels are checked on the CPU and none can score as faster.")
        for finding in entry.findings if scores.outcome(entry) == "unjudged" else ():
            _warn_once(f"Some answers score {scores.unjudged} as unjudged, with the finding {finding.code}.")
    return entries


@functools.cache
def _warn_once(text: str) -> None:
    _LOG.warning(text)


class _SharedJudge(Progress):
    """Only ever one, because a second would wait for the first one's GPUs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: tuple[Settings, Judge] | None = None

    def note(self, text: str) -> None:
        _LOG.warning(text)

    def submit(self, settings: Settings, **submission: Any) -> Future[Entry]:
        with self._lock:
            if self._open and self._open[0] != settings:
                with self._open[1]:  # it gives its last answers first
                    self._open = None
            self._open = self._open or (settings, Judge(settings, progress=self))
            return self._open[1].submit(**submission)

    def close(self) -> None:
        was_open, self._open = self._open, None
        if was_open:
            was_open[1].close()


_shared = _SharedJudge()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=functools.partial(_SharedJudge.__init__, _shared))

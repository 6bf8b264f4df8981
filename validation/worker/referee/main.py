"""The referee's side of the supervisor's calls: it draws inputs, compares answers and times the reference."""

import contextlib
import functools
import itertools
import os
import pkgutil
import re
from collections.abc import Iterator
from typing import Any

import torch

from ...contract import Stop, from_json, to_json
from ...contract.protocol import ERROR_MULTIPLE, LARGE_BYTES
from ...sandbox import Link
from ..messages import PATTERNED, Assignment, Question, Setup, Smaller, Stress, Trial, WeightInfo, Weights
from ..shared import modules, stress, trees
from ..shared.blame import blaming
from ..shared.exchange import Exchange, Unpackable
from ..shared.operators import OperatorTrace
from ..shared.runtime import Runtime
from ..shared.task import MAX_CASES, Task, cases_of
from ..shared.timer import Buffers, Timer
from ..shared.weights import construct, state_of
from . import distance, roofline
from .comparison import Comparison
from .examination import apart, examine
from .matching import MatchedReference
from .reference import COARSE_NUDGE, Expectation
from .shrinking import SmallerTask, shrink

_KEPT_BYTES = 512 << 20  # of expectations, which the task's other variants will need
_MAY_CALL_CUDNN = re.compile(r"(?i)conv(?:\dd|_?transpose|olution)|lstm|\bgru|\brnn")
_PATTERNED_FLOOR = 1e-3  # such inputs can be ill-conditioned
_STRESS_SLACK = 4.0  # fast approximations of exp and tanh lose digits far from their usual range

_Key = tuple[Any, Trial]  # the reference's key, and what it is asked


class Referee:
    def __init__(self, link: Link, assignment: Any) -> None:
        self._assignment = from_json(Assignment, assignment)
        self._job, self._runtime = self._assignment.job, Runtime.start(self._assignment)
        self._exchange = Exchange(link, is_referee=True, on_device=not self._runtime.emulation)
        self._kept: dict[_Key, Expectation] = {}
        self._last_key: _Key | None = None
        self._smaller: Smaller | None = None
        self._buffers = Buffers()
        self._allows_tf32 = False
        self._shipped_floor = 0.0

    def declared_bytes(self) -> int:
        """Of the largest case and the weights, as far as the task shows them without taking any memory."""
        found = 0
        with contextlib.suppress(Stop), blaming("task_error", self._runtime), torch.device("meta"):
            module = Task.execute(self._job, self._runtime)
            found += max(map(trees.byte_count, itertools.islice(cases_of(module), MAX_CASES)))
            kind = modules.model_class(module, self._job.entry_point)
            found += trees.byte_count(state_of(construct(kind, module, Setup(copied=False), self._runtime)))
        return found

    def shrink(self, limit: int) -> Any:
        self._smaller = shrink(self._job, self._runtime, limit)
        return to_json(self._smaller)

    def examine(self) -> Any:
        self.check_strictly()
        self._task: Task = (
            SmallerTask(self._job, self._runtime, self._smaller)
            if self._smaller
            else pkgutil.resolve_name(self._assignment.task)(self._job, self._runtime)
        )
        self._matched = MatchedReference(self._task, self._runtime)
        self._finite, self._usual_scale = self._first_impression()
        summary = examine(self._job, self._task, self._matched.reference, self._assignment.reference_check)
        self._is_random, self._integers = summary.is_random, summary.integers
        self._runtime.trim_memory(summary.memory_bytes)
        return to_json(summary)

    def rest(self) -> None:
        """Between kernels, it holds on to little of the GPU's memory."""
        held = trees.byte_count(self._buffers.inputs) + getattr(vars(self).pop("_expected", None), "size", 0)
        self._buffers.inputs = []
        self._exchange.release()
        self.check_strictly()
        self._runtime.trim_memory(held)

    def share_weights(self, infos: list[Any], setup: Any) -> Any:
        """Sets the reference up, and packs its weights for a candidate that has these."""
        values, unmatched = self._matched.match(
            [from_json(WeightInfo, info) for info in infos], from_json(Setup, setup)
        )
        return to_json(Weights(self._exchange.pack(values), tuple(unmatched)))

    def ask(self, trial: Any, optional: bool, keep: bool) -> Any:
        """Packs a trial's inputs. An optional trial gives None where the reference does not behave."""
        self._trial, self._optional = from_json(Trial, trial), optional
        key, seed = (self._matched.key, self._trial), self._trial.seed if self._is_random else None
        self._matched.reference.seed = seed
        expected = self._recall(key) or self._work_out(self._trial, optional)
        if expected is None:
            return None
        self._expected = expected
        if keep and sum(each.size for each in (*self._kept.values(), expected)) < _KEPT_BYTES:
            self._kept[key] = expected
        changing = self._matched.candidates_names(expected.reference.changes or [])
        try:
            parcel = self._exchange.pack(expected.inputs)
        except Unpackable as error:
            raise Stop("unsupported", f"the task's inputs hold {error}") from None
        question = Question(
            parcel=parcel,
            description=self._task.describe(expected.inputs),
            may_change=(*expected.changed_inputs, *changing, *self._task.destinations),
            may_alias=expected.aliases or bool(self._task.destinations),
            result_is_inputs=expected.result_is_inputs,
            output_bytes=trees.byte_count(expected.outputs),
            seed=seed,
        )
        self._runtime.trim_memory(expected.size)
        return to_json(question)

    def compare(self, parcel: str, is_reduced: bool, should_fail: bool) -> Any:
        stressed = self._trial.stress
        method_floor = _PATTERNED_FLOOR if stressed in PATTERNED else 0.0
        comparison = Comparison(
            self._expected,
            self._job.tolerance,
            slack=1.0 if stressed in (None, Stress.MIXED) else _STRESS_SLACK,
            optional=self._optional,
            least_floor=max(self._task.least_floor, self._shipped_floor, method_floor),
            # So far out an activation all but vanishes, and a kernel may round that to zero.
            least_scale=self._usual_scale if stressed is Stress.SHIFTED else 0.0,
            is_reduced=is_reduced,
            has_many_edges=stressed in PATTERNED,
            should_fail=should_fail,
        )
        report = comparison.report(self._exchange, parcel, self._runtime)
        self._runtime.trim_memory(self._expected.size)
        return report

    def operations(self) -> Any:
        """Those of the reference on the last question."""
        expected, reference = self._expected, self._expected.reference
        inputs = trees.copied(expected.inputs) if expected.changed_inputs else expected.inputs
        with OperatorTrace(trees.tensors([inputs, reference.weights]).values()) as trace:
            reference.run(inputs)
        reference.restore()
        return to_json(trace.summary(None))

    def run_as_shipped(self, allows_tf32: bool) -> None:
        """cuDNN may now use TF32. It may cost the kernel what it costs the reference on the last question."""
        strict, self._allows_tf32 = self._expected, allows_tf32
        self._runtime.ship(True)
        if not self._runtime.emulation and _MAY_CALL_CUDNN.search(self._runtime.source):
            shipped = Expectation(strict.reference, strict.inputs).tensors
            floats = (path for path, leaf in strict.tensors.items() if leaf.is_floating_point())
            drift = max((apart(shipped.get(path), strict.outputs[path]) for path in floats), default=0.0)
            self._shipped_floor = (1 + ERROR_MULTIPLE) * max(drift, COARSE_NUDGE)

    def check_strictly(self) -> None:
        self._runtime.ship(False)
        self._allows_tf32, self._shipped_floor = False, 0.0

    def compile_baseline(self) -> None:
        """Compiles under the shared lease, so that timing need not wait for it. A CPU only traces."""
        emulation = self._runtime.emulation
        with self._as_baseline(), emulation.admitting_cpu() if emulation else contextlib.nullcontext():
            backend = "aot_eager" if emulation else "inductor"
            self._compiled = torch.compile(self._matched.reference.model, backend=backend)
            inputs = self._expected.inputs
            self._compiled(*trees.copied(inputs) if self._expected.changed_inputs else inputs)

    def lap(self, queued: bool, compiled: bool, warms: bool) -> Any:
        expected = self._expected
        if expected.size > LARGE_BYTES and not expected.changed_inputs:
            self._buffers.inputs = expected.inputs
        with self._as_baseline():
            return to_json(self._timer.lap(self._baseline(compiled), expected.inputs, queued, warms=warms)[1])

    def repeat(self, queued: bool, compiled: bool) -> Any:
        with self._as_baseline():
            return to_json(self._timer.repeat(self._baseline(compiled), self._expected.inputs, queued))

    def await_quiet(self) -> None:
        while self._timer.is_disturbed():
            pass

    def work(self) -> Any:
        return to_json(roofline.work_of(self._expected, tf32=self._allows_tf32))

    def flops_per_ms(self, dtype: str) -> float:
        return roofline.flops_per_ms(dtype)

    @functools.cached_property
    def _timer(self) -> Timer:
        return Timer(self._buffers, keeps_output=False)

    def _baseline(self, compiled: bool) -> Any:
        return self._compiled if compiled else self._matched.reference.model

    @contextlib.contextmanager
    def _as_baseline(self) -> Iterator[None]:
        with blaming("task_error", self._runtime), roofline.tf32_products(self._allows_tf32):
            yield
        self._matched.reference.restore()
        self._runtime.trim_memory(self._expected.size)

    def _first_impression(self) -> tuple[bool, float]:
        """Whether the reference's output is finite, and how large its smallest part is."""
        first = Expectation(self._matched.reference, self._task.draw(0, 0))
        floats = [leaf for leaf in first.tensors.values() if leaf.is_floating_point()]
        return first.is_finite, min(map(distance.rms, floats), default=0.0)

    def _recall(self, key: _Key) -> Expectation | None:
        """Lets go of the last one, whose tensors may be too large to keep beside the next."""
        last, last_key, self._last_key = vars(self).pop("_expected", None), self._last_key, key
        if last and last.inputs is self._buffers.inputs:
            self._buffers.inputs = []
        return last if last and key == last_key else self._kept.get(key)

    def _work_out(self, trial: Trial, optional: bool) -> Expectation | None:
        inputs: Any = self._task.draw(trial.case, trial.seed)
        reference = self._matched.reference
        try:
            if trial.stress is Stress.INTEGERS:
                inputs = stress.with_other_integers(inputs, trial.seed, self._integers)
            elif trial.stress:
                inputs = stress.stressed(inputs, trial.stress, trial.only)
            if trial.is_retouched:
                inputs = stress.retouched(inputs, trial.seed)
            if trial.variation and (inputs := stress.varied(inputs, trial.variation)) is None:
                return None
            if trial.variation and trial.variation.is_dtype:
                seed, reference = reference.seed, reference.converted(getattr(torch, trial.variation.value))
                reference.seed = seed
            expected = Expectation(reference, inputs)
            if trial.stress in PATTERNED and expected.may_be_arbitrary():
                return None
        except Stop as stop:
            if not optional or stop.code == "machine_fault":
                raise
            self._leave_if_gpu_faulted()
            return None
        return None if optional and self._finite and not expected.is_finite else expected

    def _leave_if_gpu_faulted(self) -> None:
        """A device-side assert ruins the context for good; the supervisor starts another referee."""
        try:
            self._runtime.synchronize()
        except RuntimeError:
            os._exit(1)

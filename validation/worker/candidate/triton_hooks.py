"""Hooks into Triton on a GPU: sees launches, and steps off the GPU's lease while compiling."""

import contextlib
import importlib
import re
import statistics
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from ...contract import core_count
from ...sandbox import Link
from ..shared.launches import VENDOR_OPTIONS, Launches
from ..shared.patching import wrap
from ..shared.timer import Timer

_LAUNCHERS = {"triton.backends.nvidia.driver": "CudaLauncher", "triton.backends.amd.driver": "HIPLauncher"}
_COMPILERS = (("triton.compiler", "compile"), ("triton.runtime.build", "_build"))
_FLOAT_DOT = re.compile(r"tt\.dot .*: tensor<[\dx]+xf32> \*")
_MOST_COMPILERS = 8  # they count against the row's memory


class GpuHooks:
    def __init__(self, link: Link, launches: Launches, source: str) -> None:
        self.dropped_options, self.tunes = False, True
        self._with_float_dots: list[Any] = []
        self._link, self._launches = link, launches
        self._compiling = False
        self._together: Any = getattr(importlib.import_module("triton"), "AsyncCompileMode", None)  # from 3.5
        self._function = importlib.import_module("triton.runtime.jit").JITFunction
        self._timer: Timer | None = None
        self._tuners: weakref.WeakSet[Any] = weakref.WeakSet()
        for module, name in _LAUNCHERS.items():
            with contextlib.suppress(ImportError):
                launcher = getattr(importlib.import_module(module), name)
                wrap(launcher, "__init__", self._create_launcher)
                wrap(launcher, "__call__", self._launch)
        inductor = [("torch._inductor.compile_fx", "compile_fx")] if "torch.compile" in source else []
        for module, name in (*_COMPILERS, *inductor):
            wrap(importlib.import_module(module), name, self._compile)
        autotuner = importlib.import_module("triton.runtime.autotuner").Autotuner
        wrap(autotuner, "prune_configs", self._compile_side_by_side)
        wrap(autotuner, "_bench", self._tune)
        self._foreign = {
            name for name in VENDOR_OPTIONS["nvidia" if torch.version.hip else "amd"] if name in source
        }
        if self._foreign:
            wrap(self._function, "run", self._run_ported)

    def forget_dots(self) -> bool:
        """Kernels that multiply float32 matrices are compiled anew. False if there are none."""
        for function in self._with_float_dots:
            getattr(function, "device_caches", getattr(function, "cache", {})).clear()
        return bool(self._with_float_dots)

    def forget_tuning(self) -> None:
        """Choices made while others used the GPU are noise, so they are made again before timing."""
        for tuner in self._tuners:
            tuner.cache.clear()

    def compile_for(self, call: Callable[[], object]) -> None:
        """Makes the call without its launches, so that their kernels can be compiled side by side."""
        if not self._together:
            return
        run = self._function.run
        self._function.run = lambda *arguments, **options: run(*arguments, **options | {"warmup": True})
        try:
            with self._side_by_side():
                call()
        finally:
            self._function.run = run

    def _run_ported(self, run: Any, function: Any, *arguments: Any, **options: Any) -> Any:
        for name in self._foreign.intersection(options).difference(function.arg_names):
            del options[name]
            self.dropped_options = True
        return run(function, *arguments, **options)

    def _create_launcher(self, create: Any, launcher: Any, source: Any, metadata: Any) -> None:
        create(launcher, source, metadata)
        launcher.is_own = getattr(getattr(source, "fn", None), "__name__", None) in self._launches.functions
        if launcher.is_own:
            self._launches.kernel_names.add(metadata.name)

    def _launch(self, launch: Any, launcher: Any, *arguments: Any) -> Any:
        counters = self._launches.triton
        x, y, z = arguments[:3]
        if launcher.is_own and x * y * z:
            counters.launches += 1
            if counters.suppress:
                return None
        return launch(launcher, *arguments)

    def _compile(self, compile_: Any, *arguments: Any, **options: Any) -> Any:
        with self._off_the_gpu():
            compiled = compile_(*arguments, **options)
        if _FLOAT_DOT.search(getattr(compiled, "asm", {}).get("ttir", "")):
            self._with_float_dots.append(getattr(compiled.src, "fn", None))
        return compiled

    def _compile_side_by_side(self, prune: Any, tuner: Any, options: dict[str, Any]) -> Any:
        """The tuner tries again whatever fails here, and so meets each error in its usual place."""
        configurations = prune(tuner, options)
        if self._together and self.tunes:
            with contextlib.suppress(Exception), self._side_by_side():
                for each in configurations:
                    tuner.fn.run(*tuner.nargs.values(), **options | each.all_kwargs() | {"warmup": True})
        return configurations

    @contextlib.contextmanager
    def _side_by_side(self) -> Iterator[None]:
        with contextlib.ExitStack() as compiles:
            compilers = compiles.enter_context(ThreadPoolExecutor(min(core_count(), _MOST_COMPILERS)))
            compiles.enter_context(self._together(compilers, ignore_errors=True))
            try:
                yield
            finally:
                with self._off_the_gpu():
                    compiles.close()

    def _tune(self, bench: Any, tuner: Any, *arguments: Any, **options: Any) -> Any:
        if not self.tunes:
            return [0.0 if options.get("config") is getattr(tuner, "best_config", None) else 1.0] * 3
        self._tuners.add(tuner)
        tuner.do_bench = self._time_configuration
        return bench(tuner, *arguments, **options)

    def _time_configuration(self, call: Callable[[], Any], **options: Any) -> list[float]:
        """With short kernels Triton's own benchmark measures the host, and so picks by chance."""
        self._timer = self._timer or Timer()
        first = self._timer.lap(call, [], queued=True)[1].milliseconds
        return [statistics.median(self._timer.repeat(call, [], queued=True).milliseconds or [first])] * 3

    @contextlib.contextmanager
    def _off_the_gpu(self) -> Iterator[None]:
        if self._compiling or threading.current_thread() is not threading.main_thread():
            yield
            return
        self._compiling = True
        try:
            with self._link.compiling():
                yield
        finally:
            self._compiling = False

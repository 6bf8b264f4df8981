"""One kernel in the usual way, in a process of its own: build, 5 trials, 100 timed calls."""

import functools
import json
import runpy
import sys
import time
from pathlib import Path
from types import ModuleType

import torch

from validation.compiling.flags import as_cuda, with_wheels
from validation.contract import Convention, Job, from_json
from validation.conventions.extension import extension_request

TRIALS, WARM_UPS, TIMED_CALLS = 5, 3, 100
TOLERANCE = 1e-2


def load_extension(job: Job, folder: Path) -> ModuleType:
    """Torch's own build. It gets only what it cannot do without: the HIP port, and the wheels' headers."""
    from torch.utils import cpp_extension

    request = extension_request(job)
    if not torch.version.hip:
        request = as_cuda(request) if request.is_hip else request
        request = with_wheels(request, Path(cpp_extension.CUDA_HOME or ""), folder / "lib")
    for file in request.files:
        if not (folder / file.path).exists():  # a newer file would be built again
            (folder / file.path).write_text(file.content)
    extension: ModuleType = cpp_extension.load(
        request.module,
        [str(folder / unit.path) for unit in request.units],
        extra_cuda_cflags=list(request.device_flags),
        extra_ldflags=list(request.link_flags),
        extra_include_paths=list(request.include_paths),
        build_directory=str(folder),
    )
    return extension


@torch.no_grad()
def evaluate(job: Job, folder: Path, device: torch.device) -> str:
    (folder / "task.py").write_text(job.reference_code)
    task = runpy.run_path(str(folder / "task.py"))
    reference = task["Model"](*task["get_init_inputs"]()).to(device)
    if job.convention is Convention.EXTENSION:
        candidate = functools.partial(reference, fn=load_extension(job, folder).forward)
    else:
        (folder / "candidate.py").write_text(job.kernel_code)
        sys.path.insert(0, str(folder))
        candidate = __import__("candidate").ModelNew(*task["get_init_inputs"]()).to(device)
        candidate.load_state_dict(reference.state_dict())
    for _ in range(TRIALS):
        inputs = [tensor.to(device) for tensor in task["get_inputs"]()]
        if not torch.allclose(candidate(*inputs), reference(*inputs), TOLERANCE, TOLERANCE):
            return "wrong"
    seconds = []
    for _ in range(WARM_UPS + TIMED_CALLS):
        started = time.perf_counter()
        candidate(*inputs)
        if device.type == "cuda":
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    return f"correct, {sum(seconds[WARM_UPS:]) / TIMED_CALLS * 1e6:.0f} µs"


def main() -> None:
    step, folder = sys.argv[1], Path(sys.argv[2])
    job = from_json(Job, json.loads((folder / "job.json").read_text()))
    if step == "build":
        load_extension(job, folder)
    else:
        print(evaluate(job, folder, torch.device(step)))


if __name__ == "__main__":
    main()

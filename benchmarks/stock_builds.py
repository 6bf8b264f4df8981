"""Makes torch's own builds beforehand, so that a GPU need not wait for them. Needs nvcc, but no GPU.

python -m benchmarks.stock_builds jobs.jsonl FOLDER --count 120

`same_verdicts` and `speedups` take the folder as --built, on a machine with the same Python, torch and CUDA.
A run that is stopped goes on where it was.
"""

import contextlib
import importlib.util
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks import harness
from validation.backends.base import Host
from validation.compiling.compiler import Compiler, Failure
from validation.compiling.request import BuildRequest
from validation.contract import Job, Settings, core_count, digest


def jobs_in(folder: Path | None, jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if not folder or (folder / job.key).exists()]


@contextlib.contextmanager
def given_to_the_judge(folder: Path | None) -> Iterator[None]:
    """The judge then uses torch's own builds, and makes those that the folder lacks."""
    build = Compiler.build

    def look_first(compiler: Compiler, request: BuildRequest, modules: Sequence[str]) -> bytes | Failure:
        library = next(folder.glob(f"*/{_name(request)}"), None) if folder else None
        return library.read_bytes() if library else build(compiler, request, modules)

    with (
        mock.patch.dict(os.environ, KERNEL_RELEASE_BUILD_ALONE="1"),
        mock.patch.object(Compiler, "build", look_first),
    ):
        yield


def give_to_torch(folder: Path, job: Job) -> None:
    """For the rest of this process."""
    from torch.utils import cpp_extension

    build = cpp_extension.load_inline

    def look_first(name: str, *arguments: Any, **options: Any) -> Any:
        if not (library := next((folder / job.key).glob(f"{name}.*.so"), None)):
            return build(name, *arguments, **options)
        spec: Any = importlib.util.spec_from_file_location(name, library)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module

    mock.patch.object(cpp_extension, "load_inline", look_first).start()


def _name(request: BuildRequest) -> str:
    return f"{request.module}.{digest(request.files, request.device_flags, request.link_flags)}.so"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()
    with Host(Settings(), print) as host, ThreadPoolExecutor(core_count()) as builders:
        compiler = Compiler(host.server(interpret=False), host.machine, options.arch)

        def build(name: str, request: BuildRequest, library: Path) -> None:
            if isinstance(outcome := compiler.build(request, [request.module]), Failure):
                print(f"  {name}:", outcome.message.partition("\n")[0])
                return
            library.parent.mkdir(parents=True, exist_ok=True)
            library.write_bytes(outcome)
            print(f"  {name}: built")

        builds = [
            builders.submit(build, job.name, request, library)
            for job in harness.chosen_jobs(options)
            for request in harness.extensions(job, options.arch, host)
            if not (library := options.folder / job.key / _name(request)).exists()
        ]
        for each in builds:
            each.result()


if __name__ == "__main__":
    main()

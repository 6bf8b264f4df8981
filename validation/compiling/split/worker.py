"""The sandboxed end of a split build."""

import dataclasses
import functools
import json
import re
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...contract import SourceFile, from_json
from ..flags import HIP_COMPAT, HIP_PRELUDE, library_headers
from ..request import is_device
from ..targets.tools import Toolchain
from ..worker import CLANG_MODULES, BuildWorker, ToolFailed, torch_host_flags
from .halves import instantiations, words_of
from .plan import Header, HostUnit, plan_of

_INCLUDE = Path(__file__).with_name("include")
# As lenient as g++, and with its names for templates, which are those in torch's libraries.
_CLANG = ("-fclang-abi-compat=17", "-fno-strict-return", "-Wno-c++11-narrowing", *CLANG_MODULES)
# Device code may rely on torch's headers for these. The first ones cost nothing.
_C_HEADERS = (
    "cmath",
    "math.h",
    "cstdint",
    "stdint.h",
    "float.h",
    "limits.h",
    "stdio.h",
    "assert.h",
    "string.h",
)
_STD_HEADERS = ("algorithm", "array", "limits", "type_traits", "utility")
_OF_TORCH = re.compile(r"torch|at|c10|C10_\w+|CUDA_KERNEL_ASSERT")
_OF_HALVES = re.compile(r"(?i).*(?:half|bfloat).*")
_EXTERNAL_STUBS = "-static-global-template-stub=false"  # from nvcc 13, they are static unless it is told


class SplitWorker(BuildWorker):
    def __init__(self, link: object, request: Any, arch: str, tools: Any) -> None:
        super().__init__(link, request, arch)
        found = from_json(Toolchain, tools)
        self._program, self._is_clang = found.command, found.is_clang
        self._objects.mkdir()

    def prepare_header(self, header: Any) -> str | None:
        """Leaves it in `build`, or returns the compiler's output."""
        wanted = from_json(Header, header)
        if self._is_clang:
            source = [
                f"-fmodule-name={wanted.name}",
                "-Xclang",
                "-emit-module",
                "-x",
                "c++",
                "-o",
                "header.pcm",
            ]
            source += ["-c", str(_INCLUDE / f"{wanted.name}.modulemap")]
        else:
            (self._objects / "header.h").write_text(f'#include "{_INCLUDE / wanted.name}.h"\n')
            source = ["-x", "c++-header", "-o", "header.h.gch", str(_INCLUDE / f"{wanted.name}.h")]
        try:
            self._run(*self._host_command, *wanted.flags, *source)
        except ToolFailed as failure:
            return str(failure)
        return None

    def survey_torch(self) -> str | None:
        """Leaves in `build` what else torch's headers would have given to device code."""
        try:
            files, macros = self._preprocessed(["torch/types.h"])
            headers = [name for name in (*_C_HEADERS, *_STD_HEADERS) if name in files]
            foreign = macros - self._preprocessed(headers)[1]
            options = [_EXTERNAL_STUBS] * (
                _EXTERNAL_STUBS.partition("=")[0] in self._run(self._nvcc, "--help")
            )
            settings = self._run(self._nvcc, "--dryrun", "-E", "survey.cu")
        except ToolFailed as failure:
            return str(failure)
        folders = re.findall(r'"(?:-I)?(/[^"]+)"', " ".join(re.findall(r"(?m)^#\$ \w*INCLUDES=.*", settings)))
        survey = {"headers": headers, "macros": sorted(foreign), "options": options, "folders": folders}
        (self._objects / "survey.json").write_text(json.dumps(survey))
        return None

    def build_split(self, headers: list[str | None], survey: str) -> str | None:
        """`headers` are the folders for the plan's host units. Leaves library.so, or returns why not."""
        self._survey = json.loads(Path(survey, "survey.json").read_text())
        request, plan = self._request, plan_of(self._request)
        others = tuple(file for file in request.files if file not in request.units)
        self._write_sources(
            dataclasses.replace(request, files=(*others, *(unit.file for unit in plan.hosts)))
        )
        # Most of the usual linker's time goes into reading torch's symbols.
        linker = ["-fuse-ld=gold"] if shutil.which("ld.gold") else []
        try:
            # The bindings take as long as all the rest, which need not wait for them.
            with ThreadPoolExecutor() as compilers:
                hosts = [
                    compilers.submit(self._compile_host, *each)
                    for each in zip(plan.hosts, headers, strict=True)
                ]
                device = SourceFile("nothing.cpp", "")
                if plan.device:
                    hosts[-1].result()
                    device = self._completed(plan.device, plan.hosts[-1])
                self._load(
                    functools.partial(self._compile_rest, hosts),
                    dataclasses.replace(
                        request,
                        files=(*others, device),
                        with_gpu=request.needs_toolkit,
                        device_flags=(*request.device_flags, *self._survey["options"]),
                        link_flags=(*map(_object_of, plan.hosts), *request.link_flags, *linker),
                    ),
                )
        except ToolFailed as failure:
            return str(failure)
        (self._objects / f"{request.module}.so").rename("library.so")
        return None

    def _compile_host(self, unit: HostUnit, header: str | None) -> None:
        request, product = self._request, _object_of(unit)
        command = [*self._host_command, *unit.flags, f"-DTORCH_EXTENSION_NAME={request.module}"]
        if unit.header and self._is_clang:
            command += [f"-fmodule-map-file={_INCLUDE / unit.header.name}.modulemap"]
            command += [f"-fmodule-file={header}/header.pcm", "-include", f"{_INCLUDE / unit.header.name}.h"]
        elif unit.header:
            command += ["-include", f"{header}/header.h"]
        command += [f"-I{self._sources / path}" for path in request.include_paths]
        command += [f"-I{HIP_COMPAT}"] * request.is_hip
        if is_device(unit.file):
            command += [f"-I{folder}" for folder in self._survey["folders"]]
            names = [name for name in self._survey["headers"] if unit.header]
            names += HIP_PRELUDE if request.is_hip else []
            names += ["cuda_fp16.h", "cuda_bf16.h"] if unit.header and "__half" in unit.file.content else []
            command += [
                flag for name in (*names, _INCLUDE / "nvcc_host.h") for flag in ("-include", str(name))
            ]
        command += ["-Wfatal-errors", "-x", "c++", "-c", str(self._sources / unit.file.path), "-o", product]
        try:
            self._run(*command, *[f"-I{_INCLUDE / 'abridged'}"] * unit.may_abridge)
        except ToolFailed:
            if not unit.may_abridge:
                raise
            self._run(*command)

    def _completed(self, half: SourceFile, host: HostUnit) -> SourceFile:
        """With the kernels that the host half asks for, and what it needs of the headers that it has lost."""
        undefined = self._run("nm", "--undefined-only", "--demangle", "--format=posix", _object_of(host))
        symbols = [line.strip().rpartition(" ")[0] for line in undefined.splitlines()]
        source = half.content + instantiations(symbols, half.content)
        words = words_of(source)
        needs_torch = any(map(_OF_TORCH.fullmatch, words))
        if clashes := [word for word in words.intersection(self._survey["macros"]) if not _is_shared(word)]:
            raise ToolFailed(f"device code uses {min(clashes)}, which torch's headers define")
        names = [name for name in self._survey["headers"] if name in _C_HEADERS or "std" in words]
        if not host.header:
            names = []
        elif needs_torch:
            names.append(str(_INCLUDE / "numbers.h"))
        elif any(map(_OF_HALVES.fullmatch, words)):
            names += ["cuda_fp16.h", "cuda_bf16.h"]
        return SourceFile(half.path, "".join(f"#include <{name}>\n" for name in names) + source)

    def _compile_rest(self, hosts: list[Future[None]]) -> None:
        """What is for both host and device is now defined twice, and the host half's must win."""
        for product in self._targets("cuda_compile"):
            self._run("ninja", "-j1", product)
            defined = self._run("nm", "--defined-only", "--extern-only", "--format=posix", product)
            symbols = [f"--weaken-symbol={line.split()[0]}" for line in defined.splitlines()]
            self._run("objcopy", *symbols, product)
        for host in hosts:
            host.result()
        self._compile()

    def _preprocessed(self, headers: list[str]) -> tuple[set[str], set[str]]:
        """The names of the files that nvcc reads for these, and of the macros that they define."""
        (self._objects / "survey.cu").write_text("".join(f"#include <{name}>\n" for name in headers))
        flags = [flag for flag in torch_host_flags() if flag != "-fPIC"]
        flags = ["-isystem" if flag == "-idirafter" else flag for flag in flags]
        self._run(self._nvcc, *flags, "-E", "-Xcompiler", "-dD", "survey.cu", "-o", "survey.i")
        text = (self._objects / "survey.i").read_text(errors="replace")
        (self._objects / "survey.i").unlink()
        macros = {name: verb for verb, name in re.findall(r"(?m)^#(define|undef) (\w+)", text)}
        files = re.findall(r'(?m)^# \d+ ".*?/(?:include|c\+\+/[\d.]+)/([^/"]+)"', text)
        return set(files), {name for name, verb in macros.items() if verb == "define"}

    @property
    def _toolkit(self) -> Path:
        from torch.utils import cpp_extension

        return Path(cpp_extension.CUDA_HOME or "")

    @property
    def _nvcc(self) -> str:
        return str(self._toolkit / "bin/nvcc")

    @property
    def _host_command(self) -> list[str]:
        folders = ["-isystem", str(self._toolkit / "include"), *library_headers(self._toolkit)]
        return [*self._program, *torch_host_flags(), *folders, *(_CLANG if self._is_clang else ())]


def _object_of(unit: HostUnit) -> str:
    return f"{Path(unit.file.path).name}.host.o"


def _is_shared(macro: str) -> bool:
    """Whether the device half is given this one too."""
    return bool(_OF_TORCH.fullmatch(macro) or _OF_HALVES.fullmatch(macro))

"""Each way to launch a kernel passes the shim with its arguments intact, here to a made-up runtime."""

import ctypes
import subprocess

import pytest

from validation.compiling.flags import SHIM, wrap_flag

GRID = "unsigned, unsigned, unsigned, unsigned, unsigned, unsigned"
EXT_MODULE = f"Function, {GRID}, unsigned long, Stream, void**, void**, Event, Event, unsigned"
# The parameters are those of CUDA's and HIP's headers.
ENTRY_POINTS = [
    ("C", "hipModuleLaunchKernel", f"Function, {GRID}, unsigned, Stream, void**, void**"),
    ("C", "hipModuleLaunchCooperativeKernel", f"Function, {GRID}, unsigned, Stream, void**"),
    ("C", "hipDrvLaunchKernelEx", "void*, Function, void**, void**"),
    ("C", "hipExtModuleLaunchKernel", EXT_MODULE),
    ("C++", "hipExtModuleLaunchKernel", EXT_MODULE),
    *(("C", f"cuLaunchKernelEx{end}", "void*, Function, void**, void**") for end in ("", "_ptsz")),
    *(
        ("C", f"cuLaunchCooperativeKernel{end}", f"Function, {GRID}, unsigned, Stream, void**")
        for end in ("", "_ptsz")
    ),
]
TYPES = """
using Function = struct ihipModuleSymbol_t*;
using Stream = struct ihipStream_t*;
using Event = struct ihipEvent_t*;
"""
ARRIVED = 77


@pytest.mark.parametrize(("linkage", "name", "parameters"), ENTRY_POINTS, ids=lambda value: value[:32])
def test_a_launch_is_counted_passed_on_and_suppressed(tmp_path, linkage, name, parameters):
    kinds = dict(enumerate(parameters.split(", "), 1))
    named = ", ".join(f"{kind} a{number}" for number, kind in kinds.items())
    intact = " && ".join(f"(unsigned long)a{number} == {number}" for number in kinds)
    arguments = ", ".join(f"({kind}){number}" for number, kind in kinds.items())
    declaration = f'{TYPES} extern "{linkage}" int {name}({named})'
    (tmp_path / "runtime.cpp").write_text(f"{declaration} {{ return {intact} ? {ARRIVED} : 1; }}")
    (tmp_path / "row.cpp").write_text(f'{declaration}; extern "C" int go() {{ return {name}({arguments}); }}')
    command = ["c++", "-shared", "-fPIC", "row.cpp", "runtime.cpp", SHIM, wrap_flag(), "-o", "row.so"]
    subprocess.run(command, cwd=tmp_path, check=True)

    library = ctypes.CDLL(str(tmp_path / "row.so"))
    state = (ctypes.c_longlong * 4).in_dll(library, "kernel_release_launches")
    assert (library.go(), list(state)) == (ARRIVED, [1, 1, ARRIVED, 0])
    state[3] = 1
    assert (library.go(), state[0]) == (0, 2)

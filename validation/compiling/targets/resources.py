"""Reads registers, shared memory and spills from what the compilers print."""

import re

from ...contract import KernelResources

_REGISTER_BYTES = 4


def from_amd_assembly(assembly: str) -> list[KernelResources]:
    """From the code object's metadata. Registers are vector registers, accumulators included."""
    kernels = re.search(r"^amdhsa\.kernels:\n((?: .*\n)*)", assembly, re.MULTILINE)
    found = []
    for entry in re.split(r"(?m)^  -", kernels[1] if kernels else "")[1:]:
        fields = dict(re.findall(r"(?m)^    \.(\w+): +(\S+)$", f"   {entry}"))
        found.append(
            KernelResources(
                fields["name"].strip("'"),
                int(fields["vgpr_count"]),
                int(fields["group_segment_fixed_size"]),
                int(fields.get("vgpr_spill_count", 0)) * _REGISTER_BYTES,
            )
        )
    return found


def from_ptxas_log(log: str) -> list[KernelResources]:
    found = []
    for entry in log.split("Compiling entry function '")[1:]:
        name = entry.partition("'")[0]
        usage = re.search(r"Used (\d+) registers(?:.*?(\d+) bytes smem)?", entry)
        spills = re.search(rf"properties for {re.escape(name)}\n.*?(\d+) bytes spill stores", entry)
        if usage:
            found.append(
                KernelResources(name, int(usage[1]), int(usage[2] or 0), int(spills[1]) if spills else None)
            )
    return found


def from_cuobjdump(listing: str) -> list[KernelResources]:
    """For Triton's kernels, whose stack holds only what is spilled."""
    entries = re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", listing)
    return [
        KernelResources(name, int(used), int(shared), int(stack)) for name, used, stack, shared in entries
    ]

"""The published counts of AMD's GPU-kernel dataset, and a check that a built release reproduces them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import release

VERSION = "v0.2"
PATHS = {
    "hip-cudaagent": "pytorch_hip_kernel_cuda_agent_ops_6k",
    "hip-gpumode": "pytorch_hip_kernel_gpumode",
    "hip-to-hip": "hip-to-hip",
    "rocm-libraries": "rocm-libraries",
    **{
        f"triton-{name}": f"PyTorch_triton_datasets/triton-{name}"
        for name in ("stack", "bench", "gpumode", "aice")
    },
}

Counts = dict[str, int]


@dataclass(frozen=True, slots=True)
class Tables:
    cudaagent_levels: Counts
    cudaagent_failing: int
    gpumode_levels: Counts  # of tasks
    gpumode_inline: int
    gpumode_only_in_tar: int
    hip_to_hip: int
    qa_sources: Counts
    qa_kinds: Counts
    qa_levels: Counts
    triton_kernels: Counts
    triton_copies: Counts  # further rows; their number is not published, so it is our choice

    @classmethod
    def at(cls, scale: float) -> "Tables":
        def scaled(count: int) -> int:
            return max(1, round(count * scale))

        def each(counts: Mapping[str, int], total: int | None = None) -> Counts:
            parts = {name: scaled(count) for name, count in counts.items()}
            if total is not None:  # rounding must not change the sum
                parts[next(iter(parts))] += total - sum(parts.values())
            return parts

        sources = each({"rocblas_v1": 1039, "rocblas_v2": 819, "rocsolver_v1": 519})
        return cls(
            cudaagent_levels=each({"L1": 4741, "L2": 421, "L3": 226}),
            cudaagent_failing=scaled(130),
            gpumode_levels=each({"L1": 935, "L2": 455, "L3": 4520}),
            gpumode_inline=scaled(20_190),
            gpumode_only_in_tar=scaled(22_397 - 20_190),
            hip_to_hip=scaled(34_368),
            qa_sources=sources,
            qa_kinds=each({"kernel_impl": 1395, "qa_explanation": 982}, sum(sources.values())),
            qa_levels=each({"L1": 1161, "L2": 704, "L3": 512}, sum(sources.values())),
            triton_kernels=each(
                {"triton-stack": 2269, "triton-bench": 7713, "triton-gpumode": 18_000, "triton-aice": 11_911}
            ),
            triton_copies=each({"triton-bench": 200, "triton-gpumode": 200}),
        )


def differences(out: Path, tables: Tables) -> list[str]:
    return [
        f"{what}: expected {expected}, found {found}"
        for what, expected, found in _comparisons(out, tables)
        if expected != found
    ]


def _comparisons(out: Path, tables: Tables) -> Iterator[tuple[str, object, object]]:
    def count(where: str) -> int:
        [row] = release.query(out, f"SELECT count(*) AS n FROM entries WHERE {where}")
        return int(row["n"])

    of = {
        name: json.loads((out / VERSION / path / f"{name}_statistics.json").read_bytes())
        for name, path in PATHS.items()
    }
    yield "rejected rows", 0, count("status = 'rejected'")
    yield "rows without a level", 0, count("level IS NULL")
    yield "CudaAgent levels", tables.cudaagent_levels, of["hip-cudaagent"]["levels"]
    yield "CudaAgent tasks", sum(tables.cudaagent_levels.values()), of["hip-cudaagent"]["unique_tasks"]
    yield (
        "CudaAgent failing",
        tables.cudaagent_failing,
        count("subset = 'hip-cudaagent' AND NOT claimed_correct"),
    )

    variants, gpumode = tables.gpumode_inline + tables.gpumode_only_in_tar, of["hip-gpumode"]
    yield "GPUMode tasks by level", tables.gpumode_levels, gpumode["task_levels"]
    yield "GPUMode rows and variants", (variants, variants), (gpumode["rows"], gpumode["unique_kernels"])
    yield "GPUMode only in the tar", tables.gpumode_only_in_tar, count("source LIKE '%hip_opt.tar%'")

    yield "HIP2HIP pairs", tables.hip_to_hip, count("subset = 'hip-to-hip' AND baseline_code IS NOT NULL")
    yield "HIP2HIP levels", {"inferred": tables.hip_to_hip}, of["hip-to-hip"]["level_origins"]

    for by, expected in ("source", tables.qa_sources), ("kind", tables.qa_kinds):
        parts = (part for part in of["rocm-libraries"]["qa"] if part["by"] == by)
        yield f"QA by {by}", expected, {Path(part["value"]).stem: part["rows"] for part in parts}
    yield "QA levels", tables.qa_levels, of["rocm-libraries"]["levels"]

    for name, kernels in tables.triton_kernels.items():
        rows = kernels + tables.triton_copies.get(name, 0)
        yield f"{name} rows and kernels", (rows, kernels), (of[name]["rows"], of[name]["unique_kernels"])

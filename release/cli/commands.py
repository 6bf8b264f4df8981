"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import release
from release.cli import options as opt
from release.cli.audit import audit
from release.cli.diff import diff
from release.cli.doctor import doctor
from release.cli.exits import CHECK_FAILED, exit_codes
from release.cli.export import export
from release.cli.ground import ground
from release.cli.publish import publish
from release.cli.report import report
from release.cli.verify import verify
from release.errors import InputError

app = typer.Typer(
    help="Build versioned GPU-kernel datasets in which every verdict and speedup is backed by evidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich's help pages take longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.command()
@exit_codes()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The recipe's folder; its name is the version.")],
    sources: Annotated[list[Path], Option("--from", metavar="SOURCE...", help="One subset for each.")],
    more_sources: Annotated[list[Path] | None, Argument(metavar="[SOURCE]", hidden=True)] = None,
    license: Annotated[str | None, Option(metavar="ID", help="An SPDX id, such as MIT.")] = None,
) -> None:
    """Write a commented recipe for some sources."""
    from release.cli.terminal import say

    recipe = release.init(folder, [*sources, *(more_sources or ())], license=license)
    say(f"Wrote {recipe}. Next: release build {shlex.quote(str(folder))}")


@app.command()
@exit_codes()
def build(
    folder: opt.RecipeFolder,
    out: Annotated[Path, Option("--out", metavar="OUT", help="The release's folder.")] = Path("out"),
    device: opt.DeviceOption = opt.DEFAULTS.device,
    targets: opt.Targets = None,
    timeout: opt.Timeout = opt.DEFAULTS.timeout,
    workers: opt.Workers = None,
    memory_gb: opt.Memory = opt.DEFAULTS.memory_gb,
    shard: opt.ShardOption = None,
    ray: opt.Ray = None,
    rerun: opt.Rerun = None,
    strict: opt.Strict = False,
    as_json: opt.Json = False,
) -> None:
    """Judge the kernels that lack evidence, and write the release."""
    from release.cli.bars import Bars
    from release.cli.reports import print_summary

    settings = opt.settings_from(device, targets, timeout, workers, memory_gb, shard, ray)
    with Bars() as bars:
        summary = release.build(
            folder, out, settings=settings, rerun=rerun or (), strict=strict, progress=bars
        )
    print_summary(summary, f"Built {out / summary.version}", as_json)


@app.command()
@exit_codes()
def validate(
    folder: opt.RecipeFolder,
    write_jobs: Annotated[
        Path | None,
        Option(metavar="FILE", help="Run nothing; write the jobs for `python -m validation FILE`."),
    ] = None,
    device: opt.DeviceOption = opt.DEFAULTS.device,
    targets: opt.Targets = None,
    timeout: opt.Timeout = opt.DEFAULTS.timeout,
    workers: opt.Workers = None,
    memory_gb: opt.Memory = opt.DEFAULTS.memory_gb,
    shard: opt.ShardOption = None,
    ray: opt.Ray = None,
    rerun: opt.Rerun = None,
    only: opt.Only = None,
    strict: opt.Strict = False,
    as_json: opt.Json = False,
) -> None:
    """Only gather evidence, in DIR/evidence; resumable."""
    from release.cli.bars import Bars
    from release.cli.reports import print_jobs_written, print_summary

    if write_jobs:
        if rerun:
            raise InputError("--write-jobs runs nothing; choose its jobs with --only, not --rerun")
        if shard or ray:
            raise InputError("--write-jobs runs nothing; give --shard and --ray to `python -m validation`")
        with Bars() as bars:
            count = release.write_jobs(folder, write_jobs, only=only or (), strict=strict, progress=bars)
        print_jobs_written(count, write_jobs, as_json)
        return
    settings = opt.settings_from(device, targets, timeout, workers, memory_gb, shard, ray)
    with Bars() as bars:
        summary = release.validate(
            folder, settings=settings, only=only or (), rerun=rerun or (), strict=strict, progress=bars
        )
    print_summary(summary, f"Validated {summary.version}", as_json)


@app.command()
@exit_codes()
def check(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A file or folder of kernels.")],
    device: opt.DeviceOption = opt.DEFAULTS.device,
    targets: opt.Targets = None,
    timeout: opt.Timeout = opt.DEFAULTS.timeout,
    workers: opt.Workers = None,
    memory_gb: opt.Memory = opt.DEFAULTS.memory_gb,
    shard: opt.ShardOption = None,
    ray: opt.Ray = None,
    rerun: opt.Rerun = None,
    only: opt.Only = None,
    strict: opt.Strict = False,
    as_json: opt.Json = False,
) -> None:
    """Judge one source, with no recipe. Exits with 1 if an entry is rejected."""
    from release.cli.bars import Bars
    from release.cli.reports import print_checked

    settings = opt.settings_from(device, targets, timeout, workers, memory_gb, shard, ray)
    with Bars() as bars:
        entries = release.check(
            source, settings=settings, only=only or (), rerun=rerun or (), strict=strict, progress=bars
        )
    if print_checked(entries, as_json).statuses["rejected"]:
        raise typer.Exit(CHECK_FAILED)


@app.command()
@exit_codes()
def show(
    out: opt.BuiltOrPublished,
    entry: Annotated[str, Argument(metavar="ENTRY", help="A name, an id or the start of an id.")],
    subset: Annotated[str | None, Option(metavar="NAME", help="Look only in this subset.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Print one entry with its evidence."""
    from release.cli.showing import print_shown

    print_shown(release.show(out, entry, subset=subset), as_json)


for command in (audit, verify, diff, report, export, publish, ground, doctor):
    app.command()(command)

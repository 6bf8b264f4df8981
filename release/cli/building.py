"""The commands that make a release or judge kernels: init, build, validate, check and doctor."""

import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import release
from release.cli.options import CHECK_FAILED, Json, exit_codes, with_settings
from release.cli.terminal import one_line, print_json, say
from release.model.errors import InputError
from release.model.text import printable
from release.validation.contract import Settings, Status

_INTERRUPTED = "Interrupted. The verdicts reached so far are kept."
_TERMS = "all, a name or id pattern, or terms such as status=rejected,subset=hip*,finding=timeout"

RecipeFolder = Annotated[Path, Argument(metavar="DIR", help="The folder that holds release.toml.")]
Rerun = Annotated[
    list[str] | None, Option(metavar="FILTER", help=f"Judge these entries again: {_TERMS}. Repeatable.")
]
Only = Annotated[
    list[str] | None, Option(metavar="FILTER", help="Take only these entries, chosen as for --rerun.")
]
Tasks = Annotated[
    Path | None,
    Option(metavar="SOURCE", help="Where the solutions' tasks are: a folder, a file or a release."),
]
Strict = Annotated[bool, Option("--strict", help="Stop at a malformed row instead of setting it aside.")]


@exit_codes()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The recipe's folder; its name is the version.")],
    sources: Annotated[
        list[Path],
        Option(
            "--from",
            metavar="SOURCE...",
            help="Files, folders, archives, quoted globs or hf:// addresses. Each becomes a subset.",
        ),
    ],
    more_sources: Annotated[list[Path] | None, Argument(metavar="SOURCE", hidden=True)] = None,
    license: Annotated[str | None, Option(metavar="ID", help="An SPDX id, such as MIT.")] = None,
    tasks: Tasks = None,
) -> None:
    """Write a commented recipe for some sources.

    Formats are detected. For a layout of your own, it guesses what each column holds.
    """
    from release.sources.recipe.loading import load_recipe
    from release.sources.recipe.overview import overview

    if folder.is_file():
        raise InputError(
            "is a file; the recipe's folder comes first, as in `release init v1.0 --from SOURCE...`",
            file=folder,
        )
    recipe = release.init(folder, [*sources, *(more_sources or ())], license=license, tasks=tasks)
    for line in overview(load_recipe(folder)):
        say(printable(line))
    say(f"Wrote {recipe}. Next: release build {shlex.quote(str(folder))}")


@exit_codes(_INTERRUPTED)
@with_settings
def build(
    folder: RecipeFolder,
    settings: Settings,
    out: Annotated[Path, Option("--out", metavar="OUT", help="The release's folder.")] = Path("out"),
    rerun: Rerun = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Judge the kernels that lack evidence, and write the release.

    It replaces this version in OUT, and keeps the others. Evidence is kept in DIR/evidence.
    """
    from release.cli.printing import print_summary
    from release.cli.progress import shown_progress

    with shown_progress() as progress:
        summary = release.build(
            folder, out, settings=settings, rerun=rerun or (), strict=strict, progress=progress
        )
    print_summary(summary, f"Built {out / summary.version}", as_json)


@exit_codes(_INTERRUPTED)
@with_settings
def validate(
    folder: RecipeFolder,
    settings: Settings,
    write_jobs: Annotated[
        Path | None,
        Option(metavar="FILE", help="Run nothing; write the jobs for `python -m validation FILE`."),
    ] = None,
    rerun: Rerun = None,
    only: Only = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Judge the kernels that lack evidence, and write no release.

    Evidence is kept in DIR/evidence. Stopped and started again, it carries on.
    """
    from release.cli.printing import print_jobs_written, print_summary
    from release.cli.progress import shown_progress

    if write_jobs:
        if rerun:
            raise InputError("--write-jobs runs nothing; choose its jobs with --only, not --rerun")
        if settings.shard or settings.ray:
            raise InputError("--write-jobs runs nothing; give --shard and --ray to `python -m validation`")
        with shown_progress() as progress:
            count = release.write_jobs(folder, write_jobs, only=only or (), strict=strict, progress=progress)
        print_jobs_written(count, write_jobs, as_json)
        return
    with shown_progress() as progress:
        summary = release.validate(
            folder, settings=settings, only=only or (), rerun=rerun or (), strict=strict, progress=progress
        )
    print_summary(summary, f"Validated {summary.version}", as_json)


@exit_codes(_INTERRUPTED)
@with_settings
def check(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A file or folder of kernels, or one kernel.")],
    settings: Settings,
    reference: Annotated[
        Path | None, Option(metavar="TASK_FILE", help="The task of one kernel in a .py, .hip or .cu file.")
    ] = None,
    functional: Annotated[
        Path | None, Option(metavar="FILE", help="That task's functional form, which calls a C++ kernel.")
    ] = None,
    tasks: Tasks = None,
    rerun: Rerun = None,
    only: Only = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Judge one source or one kernel, with no recipe.

    Exits with 1 if an entry is rejected. Columns with names of your own need a recipe: see `release init`.
    """
    from release.cli.printing import print_checked, print_kernel
    from release.cli.progress import Notes, shown_progress

    with nullcontext(Notes()) if reference else shown_progress() as progress:
        entries = release.check(
            source,
            tasks=tasks,
            reference=reference,
            functional=functional,
            settings=settings,
            only=only or (),
            rerun=rerun or (),
            strict=strict,
            progress=progress,
        )
    if reference:
        rejected = sum(print_kernel(entry, as_json) is Status.REJECTED for entry in entries)
    else:
        rejected = print_checked(entries, as_json).statuses["rejected"]
    if rejected:
        raise Exit(CHECK_FAILED)


@exit_codes()
def doctor(
    targets: Annotated[
        list[str] | None,
        Option(
            "--target", metavar="ARCH,...", help="GPUs to try compiling for.  [default: gfx942,gfx950,sm_90]"
        ),
    ] = None,
    self_test: Annotated[
        bool, Option("--self-test", help="Judge known good and bad kernels here, and print a report.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Say what this machine can judge, and what it lacks."""
    if self_test:
        from release.validation import self_test as known

        raise Exit(0 if (known.self_test(print_json) if as_json else known.report(say)) else CHECK_FAILED)

    found = release.doctor(targets or ())
    width = max(len(each.name) for each in found)
    for each in found:
        if as_json:
            print_json(each)
            continue
        answer = ("yes", "green") if each.available else ("no ", "yellow")
        say(f"{each.name:<{width}}  ", answer, f"  {one_line(each.detail)}")
        if each.remedy:
            say((f"{'':<{width}}       get: {each.remedy}", "dim"))

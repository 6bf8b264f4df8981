"""Help pages that name arguments as the manual does, and cut nothing off."""

from typing import Any

from typer.core import TyperArgument, TyperCommand


class Command(TyperCommand):
    """The context and the formatter are click's, whose place differs between versions of typer."""

    def get_short_help_str(self, limit: int = 0) -> str:
        """The first paragraph, which a narrow terminal wraps."""
        return (self.help or "").partition("\n\n")[0]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*self._arguments(), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [each for each in self.get_params(ctx) if not isinstance(each, TyperArgument)]
        if arguments := self._arguments():
            with formatter.section("Arguments"):
                formatter.write_dl(arguments.items())
        with formatter.section("Options"):
            formatter.write_dl([each.get_help_record(ctx) for each in options])

    def _arguments(self) -> dict[str, str]:
        shown = (each for each in self.params if isinstance(each, TyperArgument) and not each.hidden)
        return {str(each.metavar): each.help or "" for each in shown}

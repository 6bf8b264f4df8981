"""The one error that users see."""


class InputError(Exception):
    """Bad usage or unreadable input. Commands print it and exit with code 2."""

    def __init__(
        self, cause: str, *, file: object = None, row: int | None = None, field: str | None = None
    ) -> None:
        self.cause, self.file, self.row, self.field = cause, file, row, field
        place = [str(file or ""), f"row {row}" if row is not None else "", f"field {field}" if field else ""]
        where = ", ".join(filter(None, place))
        super().__init__(f"{where}: {cause}" if where else cause)

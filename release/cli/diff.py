def diff() -> None:
    raise NotImplementedError

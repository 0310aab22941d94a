class MargayError(Exception):
    """A failure whose message says what to do."""

    def __init__(self, message: str, code: str = "runtime_error") -> None:
        super().__init__(message)
        self.code = code

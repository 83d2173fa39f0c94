"""Expected failures. Each says what went wrong (`fault`) and what to do about it (`fix`); `cli.py` prints both."""


class Failure(Exception):
    """Bad usage or input."""

    exit_code = 2

    def __init__(self, fault: str, fix: str) -> None:
        super().__init__(fault)
        self.fault = fault
        self.fix = fix


class Unfinished(Failure):
    """The input was fine, but something outside it (the network, the disk, git) stopped the work."""

    exit_code = 3

"""The two ways in which GitHub fails us."""

from review_loop.errors import Unfinished


class Passing(Unfinished):
    """It may pass. The whole task is then done again, and looks before it writes; no single request is repeated."""

    def __init__(self, fault: str, wait: float = 0) -> None:
        super().__init__(fault, "run it again later; nothing is posted twice")
        self.wait = wait  # Seconds that GitHub asked for.


class Refused(Unfinished):
    """Asking again would get the same answer."""

    def __init__(self, fault: str, status: int) -> None:
        is_denied = status in (401, 403, 404)
        super().__init__(fault, "check the token and its permissions" if is_denied else "mend that, and run it again")
        self.status = status

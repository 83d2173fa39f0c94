"""What a change does to a piece of evidence, at one place."""

from typing import NamedTuple

from review_loop.router.signals.signal import Place


class EvidenceEdit(NamedTuple):
    place: Place
    because: str  # What the change does there.
    is_nearby: bool = False  # It edits logic near the evidence, and may leave the evidence's meaning alone.

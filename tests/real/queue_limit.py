"""What a limit of one queued frame promises at any load, by the display server's own times."""
from typing import Sequence

from harness import MS
from harness.logs import Line

PATIENCE_NS = 50 * MS  # the least that the limit waits for a frame
DELIVERY_NS = 10 * MS  # allowed between the server's time and the layer's hearing of it


def early_starts(frames: Sequence[Line], shown_ns: Sequence[int | None]) -> list[int]:
    """The frames that began before the one before was shown. `shown_ns` may end sooner."""
    return [i + 1 for i, shown in enumerate(shown_ns[:len(frames) - 1])
            if shown and frames[i + 1]["acquire_begin_ns"] < shown]


def unexcused(frames: Sequence[Line], shown_ns: Sequence[int | None]) -> list[int]:
    """The limit gives up on a frame that is late, and on the next ones until that one is shown."""
    def is_awaited_in_vain(earlier: int, start: int) -> bool:
        done = next(shown for shown in shown_ns[earlier:] if shown) + DELIVERY_NS
        return bool(done > frames[earlier]["present_end_ns"] + PATIENCE_NS
                    and done > frames[start - 1]["present_end_ns"])

    return [start for start in early_starts(frames, shown_ns)
            if not any(is_awaited_in_vain(earlier, start) for earlier in range(start))]

"""--low-latency against the kernel, and against each compositor's own deadline."""
import statistics

import pytest

pytestmark = pytest.mark.timeout(1800)

# The last ones are judged. gamescope's deadline moves for its first seconds, and the layer tries a
# deadline again only after four.
FRAMES = 800
JUDGED = 400


@pytest.mark.parametrize("name, window", [
    ("mutter", "wayland"), ("mutter", "x11"), ("kwin", "wayland"), ("kwin", "x11"),
    ("xorg", "x11"), ("gamescope", "x11")])
def test_frames_are_ready_just_before_the_compositors_deadline(desktop, window):
    if desktop.name == "kwin":
        # It takes some 20 s of frames to forget how slowly the guest composites. Few will do.
        desktop.guest.run("painter window=wayland full cpu=600 frames=50", f"calm-low-{window}")
    # Without the layer, frames that each come a little later sweep across the deadline.
    sweep = desktop.paint(f"window={window} full cpu=17 frames=150", "timing", None)
    # Mutter draws at once after a refresh without a frame, so only those in a row count.
    deadline_ms = min(latency for latency, interval
                      in zip(sweep.latencies_ms[1:], sweep.intervals_ms) if interval < 25)
    trial = desktop.paint(f"window={window} full cpu=4 frames={FRAMES}", "timing", "--low-latency")
    latency_ms = statistics.median(trial.latencies_ms[-JUDGED:])
    missed = sum(round(interval * 60 / 1000) - 1 for interval in trial.intervals_ms[-JUDGED:])
    print(f"{desktop.name}, {window}: deadline {deadline_ms:.1f} ms, present to display "
          f"{latency_ms:.1f} ms, {missed} missed")
    assert latency_ms <= deadline_ms + 2 and missed < 0.005 * JUDGED

"""Holds a trial's log and summary to what the kernel saw."""
import statistics

from pytest import approx

from harness.checks import MS, REFRESH_NS, is_lower_bound

from .trials import Trial

# The X server counts in microseconds, and a clock's conversion may add one more.
EXACT_MS = 0.002
NEAR_MS = 1
# The guest's one CPU is also its GPU, and one piece of a compositor's work can keep it for so long.
WORST_NEAR_MS = 5


def check_labels(trial: Trial) -> None:
    for frame, sight in trial.pairs():
        assert frame["status"] != ("discarded" if sight else "displayed"), (frame, sight)
        assert frame.get("latency_ns", 0) >= 0, frame
        if sight and "scanout" in frame:
            assert (frame["scanout"] == "direct") == sight.is_imported, (frame, sight)
        # The kernel does not see a copy tear.
        if sight and "torn" in frame and frame.get("scanout") != "copied":
            assert frame["torn"] == sight.is_torn, (frame, sight)


def check_statuses_are_known(trial: Trial) -> None:
    statuses = [frame["status"] for frame, sight in trial.pairs() if sight]
    assert statuses.count("displayed") >= 0.9 * len(statuses), statuses


def errors_ms(trial: Trial) -> dict[str, list[float]]:
    """By what the log claims of each time: that it is exact, near, or a lower bound."""
    errors: dict[str, list[float]] = {"exact": [], "near": [], "bound": []}
    stage = trial.log.swapchains[-1]["display_stage"] + "_ns"
    for frame, sight in trial.pairs():
        if sight and stage in frame:
            claim = ("bound" if is_lower_bound(frame) else
                     "near" if "estimate" in frame or stage == "wait_end_ns" else "exact")
            errors[claim].append((frame[stage] - sight.time_ns) / MS)
    return errors


def check_times(trial: Trial, wanted: str) -> None:
    """Each time is as good as it claims, and nearly all are as good as `wanted`."""
    errors = errors_ms(trial)
    assert all(abs(error) <= EXACT_MS for error in errors["exact"]), errors
    assert all(abs(error) <= WORST_NEAR_MS for error in errors["near"]), errors
    assert statistics.median(abs(error) for error in errors["near"] or [0]) <= NEAR_MS, errors
    assert all(error <= EXACT_MS for error in errors["bound"]), errors
    good_enough = list(errors)[:list(errors).index(wanted) + 1]
    assert sum(len(errors[claim]) for claim in good_enough) >= 0.9 * len(trial.shown), errors


def check_summary(trial: Trial, wanted: str) -> None:
    summary = trial.summary
    latency_ms = summary["latency_ms"]
    assert latency_ms["min"] >= 0
    if summary.get("latency_is_lower_bound"):
        # The log cannot leave out the dropped frames whose fate it does not know.
        has_dropped = any("latency_ns" in frame and not sight for frame, sight in trial.pairs())
        true_ms = trial.latency_with_dropped_ms if has_dropped else trial.latency_ms
        assert wanted == "bound" and latency_ms["p50"] <= true_ms + EXACT_MS
        assert "at least" in trial.ask("summary").stdout
        assert " ms from present to" not in summary["verdict"]
    else:
        assert latency_ms["p50"] == approx(trial.latency_ms, abs=NEAR_MS)
    if "display_interval_ms" in summary:
        assert summary["display_interval_ms"]["mean"] == approx(
            statistics.mean(trial.intervals_ms), abs=NEAR_MS)
        assert summary["display_interval_ms"]["max"] <= max(trial.intervals_ms) + WORST_NEAR_MS
    if "displayed" in summary["fps"]:
        assert summary["fps"]["displayed"] == approx(trial.displayed_fps, rel=0.1)
    if "refresh" in summary:
        assert summary["refresh"]["duration_ms"] == approx(REFRESH_NS / MS, abs=0.01)

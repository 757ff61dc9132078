"""GPU times and stalls."""
import statistics

import pytest

from harness import MS, check_claims, check_nothing_false, check_measured, check_same_view

GPU = {"gpu": 1}
STALLS = {"stalls": 1}
# Each command buffer costs the simulated GPU 1 µs, the layer's own included.
NEAR_NS = 20_000


def check_intervals(result):
    work = result.truth.of("work")
    assert len(work) == len(result.log.frames)
    for frame, truth in zip(result.log.frames, work):
        assert 0 <= truth["begin_ns"] - frame["gpu_begin_ns"] + 1000 < NEAR_NS, (frame, truth)
        assert 0 <= frame["gpu_end_ns"] - truth["end_ns"] + 1000 < NEAR_NS, (frame, truth)
        assert abs(frame["gpu_busy_ns"] - (truth["end_ns"] - truth["begin_ns"])) < NEAR_NS
        assert "gpu_untimed" not in frame


@pytest.mark.parametrize("profile", ["spec", "mesa-wayland", "gamescope", "wait1", "bare"])
def test_gpu_times_with_every_source(run, profile):
    result = run("cpu=2 gpu=5 frames=60 at=30:gpu:40 pause=100", profile, GPU)
    check_intervals(result)
    (check_nothing_false if profile == "bare" else check_claims)(result)


@pytest.mark.parametrize("app", ["submit2", "api=1.0", "gpu=25", "gpu=25 in_flight=3 images=5",
                                 "gpu=0.5 mode=immediate frames=600", "at=20:recreate",
                                 "timeline empty_batches", "submit2 timeline empty_batches"])
def test_gpu_times_with_every_kind_of_app(run, app):
    check_intervals(run(f"gpu=5 frames=40 pause=200 {app}", "", GPU))


@pytest.mark.parametrize("display", ["period=52.0833 bits=36", "period=40", "period=10 bits=48",
                                     "period=83.333 bits=36 wrap=20"])
def test_tick_period_and_wrapping_counter(run, display):
    check_intervals(run("gpu=10 frames=100 pause=100", display, GPU))


@pytest.mark.parametrize("app", ["ahead", "dxvk", "vkd3d"])
@pytest.mark.parametrize("gpu", [5, 25], ids=["display-bound", "gpu-bound"])
def test_work_submitted_ahead_belongs_to_its_own_frame(run, app, gpu):
    result = run(f"{app} gpu={gpu} cpu=2 frames=40 at=20:gpu:30 pause=200", "nvidia", GPU)
    busy = [round(frame["gpu_busy_ns"] / MS) for frame in result.log.frames]
    assert busy == [gpu] * 20 + [gpu + 30] + [gpu] * 19


def test_busy_time_is_the_union_over_queues(run):
    result = run("gpu=4 side_gpu=7 pause=100", "", GPU)
    for frame in result.log.frames[3:]:
        assert abs(frame["gpu_busy_ns"] - 7 * MS) < NEAR_NS, frame
        assert abs(frame["gpu_end_ns"] - frame["gpu_begin_ns"] - 7 * MS) < NEAR_NS, frame


def test_queue_without_timestamps(run):
    result = run("gpu=4", "bits=0", GPU, warnings=1)
    assert not any("gpu_busy_ns" in frame for frame in result.log.frames)
    assert result.log.swapchains[0]["gpu_reason"] == "the device has no timestamp queries"


def test_driver_without_calibration(run):
    result = run("gpu=4", "bare calibration=none", GPU, warnings=None)
    assert result.log.swapchains[0]["gpu_reason"]
    assert not any("gpu_begin_ns" in frame for frame in result.log.frames)


def test_off_by_default(run):
    result = run("gpu=4 at=5:compile:3 inspect", settings={"stalls": 0})
    hooked = {line["name"] for line in result.app.of("function")
              if "presentscope" in line["library"]}
    assert "vkQueuePresentKHR" in hooked
    assert not hooked & {"vkQueueSubmit", "vkQueueSubmit2", "vkWaitForFences"}
    assert not any(key.startswith(("gpu", "sync", "compile"))
                   for frame in result.log.frames for key in frame)


def test_gpu_times_leave_the_apps_course_alone(run):
    app = "cpu=3.3 jitter=20 gpu=5 frames=60"
    check_same_view(run(app, "", GPU | STALLS), run(app, layer=False))


@pytest.mark.parametrize("app", ["timeline", "submit2 side_gpu=1 timeline empty_batches"])
def test_validation_with_synchronisation_checks(run, app):
    result = run(f"real_load fill_ns=500000 gpu=1 frames=100 mode=immediate {app}", "gpu=real", GPU,
                 validate=True, virtual=False)
    assert sum("gpu_busy_ns" in frame for frame in result.log.frames) >= 90


def test_agreement_with_the_apps_own_timestamps(run):
    result = run("timestamps gpu=4 cpu=1 frames=200 mode=immediate pause=100", "", GPU)
    errors = [abs(frame[f"gpu_{edge}"] - own[edge]) for edge in ("begin_ns", "end_ns")
              for frame, own in zip(result.log.frames, result.app.of("gpu"), strict=True)]
    # The display stretches one calibration in twenty by up to 50 µs, the app's included.
    assert statistics.quantiles(errors, n=20)[-1] < NEAR_NS and max(errors) < NEAR_NS + 50_000


def test_interval_encloses_the_apps_own_on_lavapipe(run):
    """How closely is a matter of this machine's scheduling, so that is left to the benchmarks."""
    result = run("timestamps real_load fill_ns=500000 gpu=2 frames=60 in_flight=1 mode=immediate",
                 "gpu=real", GPU, virtual=False)
    timed = [(frame, own) for frame, own in zip(result.log.frames, result.app.of("gpu"))
             if "gpu_begin_ns" in frame]
    assert len(timed) >= 55
    before = [own["begin_ns"] - frame["gpu_begin_ns"] for frame, own in timed]
    after = [frame["gpu_end_ns"] - own["end_ns"] for frame, own in timed]
    assert min(statistics.median(before), statistics.median(after)) > -NEAR_NS


def test_compile_on_the_presenting_thread(run):
    result = run("at=10:compile:40", "", STALLS)
    [frame] = [frame for frame in result.log.frames if "compile_ns" in frame]
    assert (frame["frame"], frame["compile_count"]) == (10, 2)
    assert abs(frame["compile_ns"] - 40 * MS) < NEAR_NS
    check_measured(result)


def test_compile_in_the_background_is_kept_apart(run):
    frames = run("at=10:background-compile:40", "", STALLS).log.frames
    assert not any("compile_ns" in frame for frame in frames)
    assert abs(sum(frame.get("other_compile_ns", 0) for frame in frames) - 40 * MS) < NEAR_NS
    assert sum(frame.get("other_compile_count", 0) for frame in frames) == 2


def test_fence_and_idle_waits(run):
    frames = run("mode=immediate gpu=10 in_flight=2 at=20:idle", "latch=0", STALLS).log.frames
    assert frames[20]["sync_count"] == 2 and abs(frames[20]["sync_ns"] - 20 * MS) < MS
    for frame in frames[5:20]:
        assert frame["sync_count"] == 1 and abs(frame["sync_ns"] - 10 * MS) < NEAR_NS, frame


def test_semaphore_waits(run):
    for frame in run("timeline mode=immediate gpu=10", "latch=0", STALLS).log.frames[5:]:
        assert frame["sync_count"] == 2 and abs(frame["sync_ns"] - 10 * MS) < NEAR_NS, frame


def test_counter_that_wraps_during_a_pause(run):
    check_intervals(run("gpu=5 frames=40 at=20:cpu:80000 pause=100", "bits=36", GPU))


@pytest.mark.parametrize("app", ["windows=2", "devices=2"])
def test_each_swapchain_gets_its_gpu_time(run, app):
    frames = run(f"gpu=5 cpu=2 pause=100 {app}", "", GPU).log.frames
    assert [round(frame["gpu_busy_ns"] / MS) for frame in frames] == [5] * 60

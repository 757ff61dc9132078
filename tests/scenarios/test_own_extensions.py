"""Apps that use ids, waits and timing themselves see what they would see without the layer."""
import pytest

from harness import ALLOW_WAIT2, STAGES, check_claims, check_measured, check_same_view

TWO_STAGES = ("queue_end", "pixel_out")


@pytest.fixture
def compare(run):
    def both(app, display=""):
        app = f"frames=60 cpu=3.3 pause=200 {app}"
        layered = run(app, display)
        check_same_view(layered, run(app, display, layer=False))
        return layered

    return both


@pytest.mark.parametrize("app", [
    pytest.param("timing=15 ids=2", id="every-stage"),
    pytest.param("timing=4 ids=2", id="one-stage"),
    pytest.param("timing=1 ids=2", id="queue-end-only"),
    pytest.param("timing=5", id="no-ids"),
    pytest.param("timing=5 ids=1", id="first-version-ids"),
    pytest.param("timing=4 ids=2 read=counted", id="null-array"),
    pytest.param("timing=4 ids=2 timing_every=3", id="some-presents"),
    pytest.param("timing=4 ids=2 read=never slots=8", id="never-reads"),
    pytest.param("timing=4 ids=2 read_every=10 slots=6", id="queue-fills"),
    pytest.param("timing=4 ids=2 slots=0", id="no-queue"),
    pytest.param("timing=4 ids=2 read_every=8 at=14:slots:2 at=30:slots:24", id="queue-resized"),
    pytest.param("timing=4 ids=2 target=33.3", id="own-targets"),
    pytest.param("timing=4 ids=2 at=30:recreate", id="recreated"),
])
@pytest.mark.parametrize("profile, stages", [("spec", STAGES), ("mesa-x11", TWO_STAGES)],
                         ids=["spec", "mesa"])
def test_own_timing(compare, app, profile, stages):
    check_measured(compare(app, profile), stages)


def test_own_timing_with_a_short_array(compare):
    check_measured(compare("timing=4 ids=2 read=short read_every=2 slots=32"))


@pytest.mark.parametrize("display", ["spec driver=mesa", "mesa-x11", "mesa-wayland", "nvidia"])
def test_app_that_reads_one_record_at_a_time_misses_none(run, display):
    """The specification promises this, whatever the driver beneath us would have done."""
    result = run("timing=4 ids=2 read=short read_every=2 slots=64 frames=64", display)
    ids = [record["id"] for record in result.app.of("record")]
    assert ids == list(range(1, len(ids) + 1)) and len(ids) >= 30


@pytest.mark.parametrize("flags", [0, 1, 2, 3], ids=["in-order", "partial", "any-order", "both"])
def test_own_timing_with_late_and_reordered_results(compare, flags):
    check_measured(compare(f"timing=13 ids=2 read_flags={flags}", "reorder=4 late=5"))


def test_own_timing_on_nvidia_with_first_version_ids(compare):
    check_measured(compare("timing=5 ids=1 id_step=2", "nvidia"), TWO_STAGES, 4500)


@pytest.mark.parametrize("profile", ["spec", "nvidia"])
def test_records_without_ids_may_come_in_order_though_any_was_allowed(run, profile):
    """Only their order tells the layer whose they are. The app gets the same ones, some later."""
    def times(result):
        return sorted(record["stages"][0][1] for record in result.app.of("record"))[:50]

    arguments = "frames=60 cpu=3.3 pause=200 timing=4 read_flags=2", f"{profile} reorder=4"
    result = run(*arguments)
    check_measured(result, STAGES if profile == "spec" else TWO_STAGES, 4500)
    assert len(times(result)) == 50
    assert times(result) == pytest.approx(times(run(*arguments, layer=False)), abs=1000)


def test_own_timing_across_a_change_of_domain_and_rate(compare):
    check_claims(compare("timing=4 ids=2", "at=20:move at=40:hz:100"), 20_000)


def test_own_timing_in_another_domain(compare):
    check_measured(compare("timing=4 ids=2", "domain=swapchain"))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("app", [
    pytest.param("", id="every-frame"),
    pytest.param("id_step=5", id="gaps"),
    pytest.param("id_every=3", id="some-frames"),
    pytest.param("id_every=3 null_ids", id="null-ids"),
    pytest.param("latency=1", id="waits-for-each"),
])
def test_own_ids_and_waits(compare, version, app):
    result = compare(f"ids={version} wait {app}", "mesa-wayland")
    check_measured(result, TWO_STAGES)
    assert [frame.get("present_id", 0) for frame in result.log.frames] == [
        call["id"] for call in result.app.of("present")]


@pytest.mark.parametrize("app, profile", [
    ("ids=1 wait id_step=5", "wait1"), ("ids=1 id_every=3 wait", "wait1"), ("ids=1", "wait1"),
    ("ids=2 wait id_step=5", "wait2"), ("ids=2", "wait2"), ("ids=1 wait", "wait2 id1")])
def test_own_ids_under_the_wait_source(compare, app, profile):
    result = compare(app, profile)
    check_claims(result)
    with_ids = [frame for frame in result.log.frames if "present_id" in frame]
    assert with_ids and all("wait_end_ns" in frame for frame in with_ids)


@pytest.mark.parametrize("app", ["", "read=counted", "read=short read_every=2", "read=never"])
def test_own_display_timing(compare, app):
    check_measured(compare(f"google {app}", "display-timing"), ["pixel_out"], 0)


@pytest.mark.parametrize("app", ["read=counted", "read=counted read_every=5", "read=never"])
def test_own_display_timing_under_gamescope(compare, app):
    check_measured(compare(f"google {app}", "gamescope"), ["pixel_out"], 0)


def test_own_display_timing_on_some_presents_of_a_driver_that_records_all(compare):
    check_measured(compare("google timing_every=3", "mesa-wayland google"), ["pixel_out"], 0)


def test_own_display_timing_on_some_presents_leaves_the_others_unknown(compare):
    result = compare("google read=counted timing_every=3", "gamescope")
    check_claims(result)
    assert [frame["status"] for frame in result.log.frames] == [
        "displayed", "unknown", "unknown"] * 20


def test_own_display_timing_is_not_mixed_with_present_timing_on_mesa(compare):
    check_measured(compare("google", "mesa-x11 google"), ["pixel_out"], 0)


@pytest.mark.parametrize("app, profile", [
    ("dxvk", "mesa-wayland"), ("dxvk", "mesa-xwayland"), ("dxvk", "nvidia"), ("dxvk", "gamescope"),
    ("dxvk", "wait1"), ("vkd3d", "mesa-wayland"), ("vkd3d", "nvidia"), ("vkd3d", "spec"),
    ("vkd3d", "mesa-xwayland"), ("vkd3d", "nvidia-xwayland"), ("vkd3d", "wait1"),
    ("dxvk-timing", "mesa-wayland"), ("dxvk-timing limit=30", "mesa-x11"),
    ("dxvk-timing limit=30", "nvidia-mutter")])
def test_translation_layers(compare, app, profile):
    result = compare(f"{app} gpu=4 jitter=15 at=30:recreate", profile)
    check_claims(result, 4500)
    assert sum("latency_ns" in frame for frame in result.log.frames) >= 57


def test_dxvk_that_times_its_presents_without_vsync(compare):
    result = compare("dxvk-timing mode=immediate", "mesa-wayland")
    assert len(result.app.of("record")) > 50
    check_measured(result, TWO_STAGES)


@pytest.mark.parametrize("app", ["dxvk", "vkd3d"])
def test_translation_layers_under_validation(run, app):
    check_claims(run(f"{app} cpu=3 at=10:recreate", "mesa-wayland", validate=True, env=ALLOW_WAIT2))


def test_no_read_overlaps_a_present_under_validation(run):
    """Its record of presents has no lock. Thousands of frames in real time make them meet."""
    run("vkd3d frames=8000", "hz=4000 latch=0 panel=0", virtual=False, validate=True,
        env=ALLOW_WAIT2)


def test_presents_that_block_under_validation_are_measured(run):
    blocks = " ".join(f"at={frame}:block:{300 if frame == 90 else 30}" for frame in range(10, 100))
    check_measured(run("frames=120", f"mesa-wayland {blocks}", validate=True), TWO_STAGES)


@pytest.mark.parametrize("profile", ["nvidia-xwayland", "wait2"])
def test_translation_layers_without_vsync_under_the_wait_source(compare, profile):
    check_claims(compare("dxvk mode=immediate", profile))
    # vkd3d-proton gives no ids then. With an X server it is timed, as tests/real/test_x11.py shows.
    frames = compare("vkd3d mode=immediate", profile).log.frames
    assert {frame["reason"] for frame in frames} == {"the present had no id to wait for"}


@pytest.mark.parametrize("app", ["dxvk", "vkd3d"])
def test_translation_layers_in_real_time(run, app):
    result = run(f"{app} frames=150 at=70:recreate", "gpu=real hz=1000 latch=0 panel=0",
                 {"gpu": 1, "stalls": 1}, virtual=False)
    check_claims(result, tolerance=1e9)
    assert len(result.app.of("wait", result="VK_SUCCESS")) == 150


def test_features_chained_as_false(run):
    check_measured(run("false_features sealed"))


def test_read_only_chains_with_unknown_structures(run):
    check_measured(run("sealed unknown"))


@pytest.mark.parametrize("app", [
    "false_features", "timing=4 ids=2", "timing=4 ids=2 timing_every=2",
    "ids=2 id_every=2 null_ids", "dxvk", "vkd3d"])
def test_own_structures_behind_an_unknown_one(compare, app):
    check_claims(compare(f"sealed unknown {app}", "mesa-wayland"))


def test_no_extension_is_hidden(run):
    def offered(layer):
        return {line["name"] for line in run("inspect", "google", layer=layer).app.of("extension")}

    ours, theirs = offered(True), offered(False)
    assert "VK_EXT_present_timing" in theirs and theirs <= ours <= theirs | {"VK_EXT_tooling_info"}

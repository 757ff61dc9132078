"""The test tools themselves, without the layer: the other scenarios rest on them."""
import pytest

from harness import REFRESH_NS, MS, check_claims, intervals


def test_fifo_shows_one_frame_for_each_refresh(run):
    assert intervals(run("frames=50", layer=False)) == [REFRESH_NS] * 49


def test_mailbox_shows_the_newest_frame(run):
    presents = run("mode=mailbox cpu=5 frames=60", layer=False).truth.of("present")
    assert 15 < sum(line["shown"] for line in presents) < 22
    for line, following in zip(presents, presents[1:]):
        assert line["shown"] == (following["queue_end_ns"] > line["wait_end_ns"] - MS)


@pytest.mark.parametrize("target, refreshes", [(24, 1), (26, 2), (33.4, 2), (42, 3)])
def test_relative_target_goes_to_the_nearest_refresh(run, target, refreshes):
    result = run(f"timing=4 target={target}", layer=False)
    assert set(intervals(result)) == {refreshes * REFRESH_NS}


def test_variable_refresh_follows_the_target(run):
    assert set(intervals(run("timing=4 target=21", "vrr hz=144", layer=False))) == {21 * MS}


@pytest.mark.parametrize("display, ms", [("spec", 21), ("mesa-x11", 21 - 500 / 144)])
def test_mesa_rounds_to_the_nearest_refresh_even_where_there_is_none(run, display, ms):
    result = run("timing=4 target=21", f"{display} vrr hz=144", layer=False)
    assert intervals(result) == pytest.approx([ms * MS] * 29, abs=2)


def test_xwayland_gives_an_asynchronous_flip_the_time_of_an_earlier_callback(run):
    result = run("timing=2 mode=mailbox cpu=4 frames=100", "mesa-xwayland drift=0", layer=False)
    times = [record["stages"][0][1] for record in result.app.of("record")]
    assert {round((b - a) / MS) for a, b in zip(times, times[1:])} == {0, 17}


def test_gamescope_keeps_the_newest_15_records(run):
    result = run("google read=counted read_every=30", "gamescope", layer=False)
    assert [record["id"] for record in result.app.of("record")] == list(range(1013, 1028))


@pytest.mark.parametrize("profile, stage, kind", [
    ("spec", 4, "relative_ns"), ("mesa-wayland", 4, "target_ns"),
    ("mesa-xwayland", 2, "relative_ns")])
def test_vkd3d_proton_sets_a_target_on_each_fifo_present(run, profile, stage, kind):
    result = run("vkd3d cpu=3 frames=200", profile, layer=False)
    for line in result.truth.of("present")[5:]:
        assert line[kind] and line["stages_asked"] == stage
    assert set(intervals(result, 5)) == {REFRESH_NS}


@pytest.mark.parametrize("app, has_ids", [("dxvk", True), ("vkd3d", False)])
def test_translation_layers_do_not_wait_without_vsync(run, app, has_ids):
    result = run(f"{app} mode=mailbox cpu=3", layer=False)
    assert not result.app.of("wait")
    assert {(line["id"] > 0, line["stages_asked"]) for line in result.truth.of("present")} == {
        (has_ids, 0)}


def test_log_without_a_measurement_fails_the_check(run):
    with pytest.raises(AssertionError, match="nothing was measured"):
        check_claims(run("", "bare"))


def test_each_stage_has_a_drifting_clock_of_its_own(run):
    records = run("timing=15 frames=100", layer=False).app.of("record")
    first, last = (dict(record["stages"]) for record in (records[10], records[70]))
    drifts = [round(((last[stage] - first[stage]) / (60 * REFRESH_NS) - 1) * 1e6)
              for stage in (1, 2, 4, 8)]
    assert drifts == [200, -200, 150, -100]


def test_mesa_drops_records_that_do_not_fit(run):
    def ids(display):
        result = run("ids=2 timing=4 read=short read_every=3 frames=15", display, layer=False)
        return [record["id"] for record in result.app.of("record")]

    assert ids("spec")[:3] == [1, 2, 3]
    assert ids("mesa-x11")[:3] == [1, 5, 8]


def test_full_queue_fails_the_present(run):
    presents = run("timing=4 slots=2 read=never frames=3", layer=False).app.of("present")
    assert [line["result"] for line in presents] == [
        "VK_SUCCESS", "VK_SUCCESS", "VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT", "VK_SUCCESS"]


@pytest.mark.parametrize("app, display, rule", [
    ("timing=4 target=30", "mesa-wayland", "12237"),
    ("timing=4", "plain_surface=1", "12448"),
    ("timing=4 ids=2 id_every=2 null_ids", "mesa-x11", "pPresentIds is NULL"),
    ("mode=mailbox", "no_mailbox", "01281"),
    ("google", "gamescope", "corrupts memory"),
])
def test_invalid_use_fails_the_run(run, app, display, rule):
    with pytest.raises(AssertionError, match=f"invalid use: .*{rule}"):
        run(app, display, layer=False)


def test_validation_is_listening(run):
    with pytest.raises(AssertionError, match="VUID-VkSwapchainCreateInfoKHR-pNext-pNext"):
        run("unknown frames=1", layer=False, validate=True)

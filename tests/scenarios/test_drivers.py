"""Drivers that depart from the specification, and versions of them that are to be avoided."""
import pytest

from harness import (REFRESH_NS, check_claims, check_measured, check_nothing_false, check_same_view,
                     intervals)

STAGE_LOCAL = 1000208000


@pytest.mark.parametrize("omitted", ["domain", "domain_id", "both"])
def test_a_domain_that_the_driver_does_not_write_comes_from_its_list(run, omitted):
    result = run("timing=4 ids=2 pause=100", f"omits={omitted}")
    check_measured(result)
    assert {(record["domain"], record["domain_id"]) for record in result.app.of("record")} == {
        (STAGE_LOCAL, 40)}


def test_no_time_is_given_on_a_clock_that_could_be_either_of_two(run):
    result = run("pause=100", "omits=both domain=swapchain")
    check_nothing_false(result)
    assert {frame["reason"] for frame in result.log.frames} == {
        "the clock of a stage could not be calibrated"}


@pytest.mark.parametrize("app", [
    "read_every=10 slots=6", "read=never slots=8", "read_every=10 slots=6 as_cts",
    "read_every=10 slots=6 ids=0"])
def test_a_full_queue_costs_the_app_no_record_on_arm(run, app):
    arguments = f"frames=60 cpu=3.3 pause=200 timing=4 ids=2 {app}", "arm omits=nothing"
    result = run(*arguments)
    assert result.app.of("present", result="VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT")
    check_same_view(result, run(*arguments, layer=False))
    check_measured(result)


def test_times_are_true_on_arm(run):
    check_measured(run("pause=100", "arm"))


@pytest.mark.parametrize("claimed", [1, 10**10])
def test_a_refresh_that_no_display_has_is_absent(run, claimed):
    result = run("pause=100", f"claimed_refresh_ns={claimed}")
    check_measured(result)
    assert not result.log.of("refresh")


def test_mesa_is_not_doubted_on_a_headless_surface_for_what_it_does_on_x11(run):
    check_measured(run("mode=mailbox cpu=9 frames=90 pause=100", "spec driver=mesa"))


def test_a_cap_uses_nvidias_targets_where_the_compositor_takes_them(run):
    result = run("frames=90 cpu=3", "nvidia-mutter", {"fps": 30})
    assert result.log.of("pacing")[-1]["method"] == "absolute"
    assert set(intervals(result, 20)) == {2 * REFRESH_NS}


@pytest.mark.parametrize("settings", [{}, {"max_queued": 1, "fps": 30}])
def test_nvidia_before_595_gets_only_the_first_ids_and_waits(run, settings):
    result = run("pause=100", "nvidia driver_version=590", {**settings, "log": "debug"},
                 warnings=None)
    added = {line.split()[2] for line in result.messages if line.endswith(" to the device")}
    assert added == {"VK_KHR_present_id", "VK_KHR_present_wait"}
    assert "before 595" in result.log.swapchains[0]["reason"]
    check_claims(result)


def test_nvidia_595_is_timed(run):
    check_measured(run("pause=100", "nvidia driver_version=595"), ["queue_end", "pixel_out"], 4500)

"""The layer on the app's connection to a compositor that is built on libwayland-server."""
import pytest

from harness import MS, fail_each_allocation, sanitizer


@pytest.fixture
def connected(run):
    def on_wayland(app, settings={}, **options):
        result = run(f"surface=presentation mode=immediate {app}", "bare", settings, virtual=False,
                     warnings=None, **options)
        assert result.log.swapchains[0]["source"] == "wayland"
        return result

    return on_wayland


@pytest.mark.parametrize("churn, count", [("swapchain", 6000), ("surface", 300)])
def test_new_global_after_many_recreations(connected, churn, count):
    """No request destroys a registry, and each is told of every new global."""
    count = 100 if sanitizer() else count
    # Unlike a driver, the simulated display never waits for the compositor, so a late one would let
    # the socket overflow. A new surface waits.
    waits = " ".join(f"at={frame}:new-surface" for frame in range(50, count, 50))
    result = connected(f"churn={churn} frames={count + 5} {waits} at={count}:new-global")
    assert result.app.of("compositor")[0]["registries"] <= 3


def test_new_connection_at_the_address_of_the_last(connected):
    result = connected("at=10:reconnect at=20:reconnect at=25:new-global")
    assert [line["source"] for line in result.log.swapchains] == ["wayland"] * 3


@pytest.mark.parametrize("settings", [{}, {"max_queued": 1}, {"duration": 0.1}, {"input": 1}],
                         ids=str)
def test_display_disconnected_under_a_live_swapchain(connected, settings):
    result = connected("frames=5 end=disconnect", settings, status=7,
                       accounted="duration" not in settings)
    assert sanitizer() or result.app.of("disconnected", reused=True)


@pytest.mark.parametrize("settings", [{}, {"max_queued": 1}, {"input": 1}], ids=str)
def test_compositor_that_dies(connected, settings):
    result = connected("frames=60 at=10:kill-compositor at=40:recreate", settings)
    assert len(result.app.of("present", result="VK_SUCCESS")) == 60
    assert sum(frame.get("held_ns", 0) > 200 * MS for frame in result.log.frames) <= 5


def test_listening_for_input_through_new_surfaces_and_connections(connected):
    result = connected("churn=surface frames=40 at=10:reconnect at=35:new-global at=20:fork",
                       {"input": 1})
    assert result.app.of("compositor")[0]["registries"] <= 4


def test_the_listener_lets_simulated_time_pass(run):
    result = run("surface=wayland frames=30", "mesa-wayland", {"input": 1})
    assert len(result.log.frames) == 30


@pytest.mark.slow
@pytest.mark.long
def test_each_allocation_fails_in_turn_while_listening(run):
    results = list(fail_each_allocation(run, "surface=presentation mode=immediate frames=4", "bare",
                                        {"input": 1}, virtual=False))
    for result in results:
        assert len(result.app.of("present", result="VK_SUCCESS")) == 4
    assert len(results) > 6

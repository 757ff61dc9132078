"""Programs and layers that we did not write. A stopwatch layer above ours counts the presents."""
import platform
import re

import pytest

from bench import stack
from cli.command import COMMAND, window, words
from harness.launch import validation_prefix
from real.programs import WESTON, only_log, run, unavailable, vkcube
from real.x_servers import DRI3_STAND_IN

FRAMES = 30
FEATURES = {"PRESENTSCOPE_GPU": "1", "PRESENTSCOPE_STALLS": "1"}
GLXGEARS = f"glxgears.{platform.machine()}-linux-gnu"
ZINK = {
    "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


@pytest.fixture
def weston():
    return WESTON


def mpv():
    # mpv takes a software device only by name.
    [device] = re.findall("'(.*)'", run(["mpv", "--no-config", "--vulkan-device=help"], {}))
    return ["mpv", "--no-config", "--vo=gpu", "--gpu-api=vulkan", f"--vulkan-device={device}",
            "--no-audio", "--untimed", "--framedrop=no", f"--frames={FRAMES}",
            "av://lavfi:testsrc=size=160x120"]


def until_escape(frames, program):
    """Presses Escape over the window of a program that never ends, once it has drawn enough."""
    script = f"""{program} &
        until [ $(cat "$PRESENTSCOPE_DIR"/*.jsonl 2>&1 | grep -c '"type":"frame"') -ge {frames} ]
        do kill -0 $! && sleep 0.05 || exit; done
        xdotool mousemove 100 100 key Escape
        wait $!"""
    return ["sh", "-c", script]


PROGRAMS = {
    "vkcube-wayland": ("weston", lambda: vkcube(FRAMES), {}),
    "vkcube": ("xvfb", lambda: ["vkcube", "--c", str(FRAMES)], {}),
    "vkcubepp": ("xvfb", lambda: ["vkcubepp", "--c", str(FRAMES)], {}),
    "mpv-wayland": ("weston", mpv, {}),
    "mpv-x11": ("xvfb", mpv, {}),
    "vkd3d-triangle": ("xvfb", lambda: until_escape(1, "vkd3d-triangle"), {}),
    "vkd3d-gears": ("xvfb", lambda: until_escape(FRAMES, "vkd3d-gears"), {}),
    "zink-glxgears": ("xvfb", lambda: until_escape(FRAMES, GLXGEARS), ZINK),
}


def check_accounts(folder, session):
    log = only_log(folder)
    presents = len(stack.laps(folder))
    assert len(log.frames) == presents > 0
    assert not log.of("lost")
    assert log.of("end")[0]["frames"] == presents
    if session is WESTON:
        assert {swapchain["source"] for swapchain in log.swapchains} == {"wayland"}
        assert any(frame["status"] == "displayed" for frame in log.frames)
    else:
        assert all(line["source"] == "none" and line["reason"] for line in log.swapchains)
        assert all(frame["status"] == "unknown" for frame in log.frames)
    return log


@pytest.mark.parametrize("features", [{}, FEATURES], ids=["plain", "gpu+stalls"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_present_is_logged(request, tmp_path, name, features):
    server, command, variables = PROGRAMS[name]
    session = request.getfixturevalue(server)
    layers = stack.environment(tmp_path, [stack.shim("outer"), stack.presentscope()])
    output = run([*session, *command()], layers | variables | features)
    assert "presentscope:" not in output
    log = check_accounts(tmp_path, session)
    assert any("gpu_busy_ns" in frame for frame in log.frames) == bool(features)


def test_an_xlib_window_gets_the_x11_source(tmp_path, xvfb):
    variables = stack.environment(tmp_path, [stack.presentscope()]) | {"LD_PRELOAD": DRI3_STAND_IN}
    run([*xvfb, *mpv()], variables)
    log = only_log(tmp_path)
    assert {swapchain["source"] for swapchain in log.swapchains} == {"x11"}
    assert window(log.path)["latency_is_estimate"]
    assert "Scanout 100.0% copied by the X server" in words("summary", "-v", log.path)


def test_doctor_knows_the_x11_source(tmp_path, xvfb):
    said = " ".join(run([*xvfb, COMMAND, "doctor"], {
        "XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path), "WAYLAND_DISPLAY": "",
        "LD_PRELOAD": DRI3_STAND_IN}).split())
    assert "X11 source x11: latency to first pixel out" in said
    assert "These are estimates: the time is that of the X server's copy" in said


def validation():
    prefix = validation_prefix()
    [manifest] = prefix.glob("share/vulkan/explicit_layer.d/*validation.json")
    layer = stack.from_manifest(manifest)
    return layer | {"library_path": str(prefix / "lib/libVkLayer_khronos_validation.so")}


def complaints(output):
    return set(re.findall(r"Validation (?:Error|Warning): \[ (\S+) \]", output))


@pytest.mark.parametrize("ours_first", [True, False], ids=["above", "below"])
@pytest.mark.parametrize("neighbour", [stack.mangohud, stack.mesa_overlay, validation])
def test_beside_another_layer(tmp_path, loader, neighbour, ours_first):
    command, expected = [*WESTON, *vkcube(FRAMES)], set()
    if neighbour is validation:
        # It needs a newer C++ runtime than the one that lavapipe would load first.
        command[1:1] = ["env", f"LD_PRELOAD={validation_prefix()}/lib/libstdc++.so.6"]
        # Old vkcubes break some rules on their own.
        alone = stack.environment(tmp_path / "alone", [validation()])
        expected = complaints(run(command, alone | loader))
    if neighbour is stack.mangohud:
        try:
            run(command, stack.environment(tmp_path / "alone", [neighbour()]) | loader)
        except AssertionError:
            unavailable("this MangoHud crashes this vkcube without our layer too")

    pair = [stack.presentscope(), neighbour()][::1 if ours_first else -1]
    variables = stack.environment(tmp_path, [stack.shim("outer"), *pair]) | loader | FEATURES
    output = run(command, variables | {"VK_LOADER_DEBUG": "layer"})
    chain = output.partition("vkCreateDevice layer callstack")[2]
    assert 0 < chain.find(pair[0]["name"]) < chain.find(pair[1]["name"])
    assert complaints(output) == expected
    assert len(check_accounts(tmp_path, WESTON).frames) == FRAMES

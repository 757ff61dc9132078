"""The HUD, read back from the pixels of a real compositor and a real X server."""
import itertools
import math
import os
import signal
import struct
import subprocess
import time

import pytest

from bench import stack
from harness import APP, BUILD, VKCUBE_FAULTS
from harness.controlling import sockets
from harness.launch import needs_linked_vkcube
from harness.logs import Lines, parse_lines
from input.rig import desktop, wait_until
from real.programs import run

from .reading import AMBER, GREEN, GREY, RED, WHITE, count, panel_box, says, veiled
from .screens import Screen, await_picture, cube, disguise, grab_x11, validation, weston, xvfb

SIZE = (320, 240)
FULL = {"PRESENTSCOPE_HUD": "full"}
FORMATS = {"RGBA8_SRGB": 43, "BGRA8_UNORM": 44, "BGRA8_SRGB": 50, "A2BGR10": 64, "RGBA16_FLOAT": 97}
SCRGB, HDR10 = 1000104002, 1000104008
COMPUTE, TRANSFER, SPARSE = 2, 4, 8
COLOR_ATTACHMENT = 16
# There vkcube waits at a stage that only graphics queues have.
VKCUBE_FAULTS_ON_SECOND_FAMILY = ",".join([*VKCUBE_FAULTS.values(),
                                           "VUID-vkQueueSubmit-pWaitDstStageMask-00066"])


@pytest.fixture(scope="module")
def screen():
    with weston(*SIZE) as started:
        yield started


@pytest.fixture(scope="module")
def deep_screen():
    """Weston's other renderer shows 10-bit windows as black."""
    with weston(*SIZE, "gl") as started:
        yield started


def is_whole(picture, em=13):
    return all(says(picture, label, GREY, em) for label in
               ("fps displayed", "Present to screen", "Time on screen", "Refresh"))


@pytest.mark.parametrize("name, renderer", [
    ("BGRA8_UNORM", "screen"), ("BGRA8_SRGB", "screen"), ("RGBA8_SRGB", "screen"),
    ("A2BGR10", "deep_screen")])
def test_colours_are_the_same_in_each_format(request, tmp_path, name, renderer):
    screen = request.getfixturevalue(renderer)
    variables = FULL | {"DISGUISE_FORMAT": f"{FORMATS[name]} 0"}
    with cube(screen, tmp_path, SIZE, variables, [disguise()]) as app:
        picture = app.await_picture(is_whole)
    assert says(picture, "REC", RED) and says(picture, "60.0 Hz")
    assert count(picture, veiled(124 if "SRGB" in name else 51), 1) > 5000
    assert all(count(picture, ink) for ink in (WHITE, GREY, GREEN, RED))
    assert not app.complaints()


def test_hdr10_has_paper_white_and_not_the_brightest(deep_screen, tmp_path):
    """Weston shows the values as they are. In PQ, 203 cd/m² is 148 of 255."""
    variables = FULL | {"DISGUISE_FORMAT": f"{FORMATS['A2BGR10']} {HDR10}"}
    with cube(deep_screen, tmp_path, SIZE, variables, [disguise()]) as app:
        picture = app.await_picture(lambda seen: count(seen, (137, 99, 90), 1))
    heading = picture.crop((13, 13, 247, 45))
    assert [brightest for _, brightest in heading.getextrema()] == [148] * 3
    assert count(heading, (137, 99, 90), 1) > 20  # the light, in BT.2020


@needs_linked_vkcube
def test_scrgb_is_linear_and_has_paper_white(tmp_path):
    """No compositor here takes floating-point pixels, so they are read as they are presented."""
    dump = tmp_path / "dump"
    simulated = Screen({"DISPLAY": "stand-in", "SIMULATED_DISPLAY": "gpu=real"}, lambda: None)
    variables = FULL | {"DISGUISE_FORMAT": f"{FORMATS['RGBA16_FLOAT']} {SCRGB}",
                        "DISGUISE_DUMP": dump,
                        "LD_PRELOAD": BUILD / "tests/display/libxcb_stand_in.so"}

    def colours():
        return set(struct.iter_unpack("4e", dump.read_bytes())) if dump.exists() else set()

    def in_scrgb(colour):
        light = [((value / 255 + 0.055) / 1.055) ** 2.4 * 203 / 80 for value in colour]
        return struct.unpack("4e", struct.pack("4e", *light, 1))

    with cube(simulated, tmp_path, (260, 100), variables,
              [disguise(), stack.simulated_display()]) as app:
        wait_until(lambda: colours() >= set(map(in_scrgb, (WHITE, RED))), app.output)


@pytest.mark.parametrize("size, em", [((1280, 720), 13), *(
    pytest.param(*case, marks=pytest.mark.slow)
    for case in [((1920, 1080), 18), ((2560, 1440), 24), ((3840, 2160), 36)])])
def test_letters_grow_with_the_picture(tmp_path, size, em):
    corner = (0, 0, 20 * em, 20 * em)
    with weston(*size) as large, cube(large, tmp_path, size, FULL) as app:
        picture = app.await_picture(lambda seen: is_whole(seen.crop(corner), em))
    assert panel_box(picture.crop(corner))[:3] == (em, em, 19 * em)


def test_hitch_is_marked_with_the_length_that_the_log_has(screen, tmp_path):
    def tells_of_it(picture):
        times = [line["pixel_out_ns"] for line in app.logged().of("frame", status="displayed")]
        gaps = [(later - earlier) / 1e6 for earlier, later in zip(times, times[1:])]
        return (count(picture, AMBER) > 300 and says(picture, "Last hitch", GREY)
                and says(picture, "Cause", GREY) and any(
                    says(picture, f"max {gap:.1f} ms") and says(picture, f"{gap:.0f} ms,", AMBER)
                    for gap in gaps if gap > 300))

    def grab_after_a_stop():
        """A hitch of the machine's own can take the place of ours, so ours is repeated."""
        nonlocal stopped
        if time.monotonic() > stopped + 4:
            app.process.send_signal(signal.SIGSTOP)
            time.sleep(0.4)
            app.process.send_signal(signal.SIGCONT)
            stopped = time.monotonic()
        return screen.grab()

    stopped = -math.inf
    with cube(screen, tmp_path, SIZE, FULL) as app:
        wait_until(lambda: len(app.logged().of("frame", status="displayed")) > 20, app.output)
        await_picture(grab_after_a_stop, tells_of_it, tmp_path, app.output)


def test_resizes_under_validation(tmp_path):
    def resize(width, height):
        subprocess.run(["xdotool", "search", "--onlyvisible", "--name", "", "windowsize", "%@",
                        str(width), str(height)], env=x11.variables, check=True)
        # Validation objects to a resize while vkcube is still making the swapchain for the last.
        wait_until(lambda: any(
            app.logged().of("frame", swapchain=line["swapchain"], frame=2)
            for line in app.logged().of("swapchain", width=width, height=height)), app.output)

    variables = FULL | {"PRESENTSCOPE_WATCH": "center", "PRESENTSCOPE_SOURCE": "none"}
    with xvfb(400) as x11, cube(x11, tmp_path, (300, 200), variables, [disguise()], True) as app:
        picture = app.await_picture(lambda seen: says(seen, "fps presented", GREY))
        assert says(picture, "Between presents", GREY)
        assert not says(picture, "Present to screen", GREY) and not says(picture, "Refresh", GREY)
        for size, width in ((100, 40), 100 - 13), ((8, 8), 0), ((290, 280), 18 * 13):
            resize(*size)
            app.await_picture(lambda seen: seen.crop(panel_box(seen) or (0,) * 4).width == width)
    assert not app.complaints()


@pytest.mark.parametrize("flags", [COMPUTE, pytest.param(TRANSFER, marks=pytest.mark.slow)])
def test_present_from_another_queue_family_under_validation(screen, tmp_path, flags):
    variables = FULL | {"PRESENTSCOPE_WATCH": "center", "DISGUISE_FAMILY": flags,
                        "VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER": VKCUBE_FAULTS_ON_SECOND_FAMILY}
    with cube(screen, tmp_path, SIZE, variables, [disguise()], validate=True) as app:
        app.await_picture(is_whole)
    assert not app.complaints()


@pytest.mark.parametrize("trouble, reason", [
    ({"DISGUISE_FAMILY": SPARSE}, "the presenting queue cannot copy part of an image"),
    ({"DISGUISE_USAGE": COLOR_ATTACHMENT}, "the surface does not allow copies with its images"),
], ids=["queue", "surface"])
def test_app_runs_on_where_nothing_can_be_drawn(screen, tmp_path, trouble, reason):
    with cube(screen, tmp_path, SIZE, FULL | trouble, [disguise()]) as app:
        wait_until(lambda: app.complaints() and app.logged().of("frame", frame=5), app.output)
        assert not panel_box(screen.grab())
    assert app.complaints() == [f"presentscope: cannot show the HUD: {reason}"]


def refuse(folder, creation, settings=FULL | {"PRESENTSCOPE_WATCH": "center"}):
    """Returns the call that was refused, if the layer got so far."""
    checker, checks = validation()
    layers = [stack.presentscope(), checker, disguise()]
    output = run([APP, "grow=64", "frames=30", "cpu=8"],
                 stack.simulated(folder, layers, "gpu=real hz=500") | checks | settings
                 | {"DISGUISE_REFUSE": str(creation), "XDG_RUNTIME_DIR": str(folder)})
    lines = output.splitlines()
    assert all(line.startswith(("{", "presentscope: ")) for line in lines), output
    said = Lines(parse_lines("\n".join(line for line in lines if line.startswith("{"))))
    assert [call["result"] for call in said.of("present")] == ["VK_SUCCESS"] * 30
    return next((line["call"] for line in said.of("refused")), None)


def test_driver_that_refuses_an_object(tmp_path):
    assert refuse(tmp_path, 6)


@pytest.mark.slow
def test_driver_refuses_each_object_in_turn(tmp_path):
    refused = itertools.takewhile(bool, (refuse(tmp_path / str(creation), creation)
                                         for creation in itertools.count(1)))
    assert set(refused) == {"CreateBuffer", "AllocateMemory", "CreateCommandPool", "CreateFence",
                            "CreateSemaphore", "CreateDescriptorPool"}


def test_nothing_is_created_for_a_hud_that_is_off(tmp_path):
    assert refuse(tmp_path, 1, {"PRESENTSCOPE_CONTROL": "1"}) is None


def test_app_that_names_its_damage(screen, tmp_path):
    """Its first frame comes before the HUD's first picture."""
    with cube(screen, tmp_path, SIZE, FULL, [disguise()], flags=["--incremental_present"]) as app:
        app.await_picture(is_whole)
    damage = [line for line in app.output().splitlines() if '"damage"' in line]
    assert "false" in damage[0] and "true" in damage[-1]


def test_images_are_as_the_app_asked_when_no_hud_can_come(screen, tmp_path):
    with cube(screen, tmp_path, SIZE, {"PRESENTSCOPE_CONTROL": 0}, [disguise()]) as app:
        wait_until(lambda: app.logged().of("frame", frame=5), app.output)
        assert not panel_box(screen.grab())
    assert f'{{"type":"usage","mask":{COLOR_ATTACHMENT}}}' in app.output().splitlines()


def test_ctl_switches_it(screen, tmp_path):
    def ctl(*words):
        subprocess.run([BUILD / "tools/presentscope/presentscope", "ctl", "--pid",
                        str(app.process.pid), *words], env=os.environ | screen.variables,
                       check=True)

    with cube(screen, tmp_path, SIZE, {"PRESENTSCOPE_CONTROL": 1}, validate=True) as app:
        wait_until(lambda: app.logged().of("frame", frame=5) and sockets(), app.output)
        assert not panel_box(screen.grab())
        ctl("set", "hud", "full")
        app.await_picture(lambda seen: is_whole(seen) and says(seen, "REC", RED))
        ctl("set", "hud-scale", "1.2")
        ctl("set", "hud-rows", "fps,frame_time_ms")
        app.await_picture(lambda seen: says(seen, "Frame time", GREY, 15))
        ctl("set", "hud-scale", "1")
        ctl("set", "hud-rows", "off")
        ctl("set", "hud", "compact")
        app.await_picture(lambda seen: says(seen, "Present to screen", GREY)
                          and not says(seen, "Time on screen", GREY))
        ctl("stop")
        app.await_picture(lambda seen: says(seen, "Capture stopped") and not says(seen, "REC", RED))
        ctl("set", "hud", "off")
        app.await_picture(lambda seen: not panel_box(seen))
    assert not app.complaints()


def test_hotkeys_give_signs_and_bring_the_hud(tmp_path):
    def see(condition):
        return await_picture(lambda: grab_x11(inside.x_display), condition, tmp_path,
                             player.messages)

    settings = {"capture": "manual", "watch": "200,240,16,16", "fps_steps": 40}
    with desktop("wayland", 256) as inside, inside.play(tmp_path, "fps=30", settings) as player:
        for key, sign in ("f6", "Capture started"), ("f6", "Capture stopped"), \
                ("f7", "Capture saved"), ("f1", "Cap 40 fps"), ("f1", "Cap off"):
            player.injector.tap("shift", key)
            assert not says(see(lambda seen: says(seen, sign)), "fps displayed", GREY)
        see(lambda seen: not panel_box(seen))

        player.injector.tap("shift", "f10")
        see(lambda seen: says(seen, "fps displayed", GREY))
        see(lambda seen: player.injector.tap("a") and says(seen, "Input to screen", GREY))


@pytest.mark.parametrize("settings, env, sign", [
    ({"dir": "/dev/null/logs"}, {}, "Capture failed"),
    ({}, {"LD_PRELOAD": str(BUILD / "tests/display/libfaults.so"), "FAULT_FREE_KIB": "1000"},
     "Disk nearly full")], ids=["no directory", "low disk"])
def test_a_capture_that_cannot_be_had_never_looks_started(tmp_path, settings, env, sign):
    def tells(seen):
        assert not says(seen, "Capture started")
        return says(seen, sign)

    with desktop("x11", 256) as inside, inside.play(
            tmp_path, "fps=30", {"capture": "manual", **settings}, env) as player:
        player.injector.tap("shift", "f6")
        await_picture(lambda: grab_x11(inside.x_display), tells, tmp_path, player.messages)

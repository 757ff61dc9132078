"""Gamepads, as named pipes that carry the kernel's events."""
import os
import re
import struct
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from .rig import running, wait_until

EV_KEY, EV_ABS = 1, 3
BTN_SOUTH, ABS_X, ABS_HAT0X, KEY_Q, KEY_A = 0x130, 0, 0x10, 16, 30


class Devices:
    def __init__(self, root, stack):
        self.root, self.stack = root, stack
        self.variables = {"PRESENTSCOPE_DEVICE_ROOT": str(root)}
        (root / "dev/input").mkdir(parents=True)

    def plug(self, name, *keys, ids=("045e", "028e")):
        bitmap = sum(1 << key for key in keys)
        words = [f"{bitmap >> shift & 2 ** 64 - 1:x}" for shift in range(0, max(keys) + 1, 64)]
        facts = self.root / "sys/class/input" / name / "device/capabilities"
        facts.mkdir(parents=True)
        (facts / "key").write_text(" ".join(reversed(words)) + "\n")
        (facts.parent / "id").mkdir()
        for fact, number in zip(["vendor", "product"], ids):
            (facts.parent / "id" / fact).write_text(number + "\n")
        # It appears with its writer there, as a pipe without one reads as unplugged.
        os.mkfifo(self.root / name)
        pipe = self.stack.enter_context(open(self.root / name, "r+b", buffering=0))
        os.link(self.root / name, self.root / "dev/input" / name)
        return pipe


@pytest.fixture
def devices(tmp_path):
    with ExitStack() as stack:
        yield Devices(tmp_path / "root", stack)


def send(pipe, kind, code, value, clock=time.monotonic_ns):
    """Returns the event's time on the log's clock."""
    now_ns, stamp_us = time.monotonic_ns(), clock() // 1000
    pipe.write(struct.pack("llHHi", *divmod(stamp_us, 10 ** 6), kind, code, value))
    return now_ns


def descriptors(process):
    targets = {}
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(OSError):  # It has just been closed.
            targets[int(link.name)] = os.readlink(link)
    return targets


def opened(player):
    return re.findall(r"/(event\d+) ", " ".join([*descriptors(player.process).values(), ""]))


def heard(player):
    return [frame for frame in player.log.frames if frame.get("input_kind") == "gamepad"]


def test_buttons_and_sticks_are_timed_and_keyboards_are_never_opened(either, devices, tmp_path):
    pad = devices.plug("event3", BTN_SOUTH)
    devices.plug("event1", KEY_Q, KEY_A)
    devices.plug("event2", KEY_Q, KEY_A, BTN_SOUTH)
    with either.play(tmp_path, "", {"input": 1}, devices.variables) as player:
        assert opened(player) == ["event3"]
        spans = []
        for event in ((EV_KEY, BTN_SOUTH, 1), (EV_ABS, ABS_X, 900), (EV_KEY, BTN_SOUTH, 0),
                      (EV_ABS, ABS_HAT0X, -1, time.time_ns)):
            spans.append((send(pad, *event), time.monotonic_ns()))
            player.pass_frames(3)
    assert ["press_ns" in frame for frame in heard(player)] == [True, False, False, True]
    for frame, (before_ns, after_ns) in zip(heard(player), spans):
        assert before_ns - 50_000 <= frame["input_ns"] <= after_ns + 50_000
        assert frame["input_error_ns"] <= 1000


def test_plugging_focus_and_unplugging(x11, devices, tmp_path):
    with x11.play(tmp_path, "", {"input": 1}, devices.variables) as player:
        pad = devices.plug("event7", BTN_SOUTH)
        player.wait_until(lambda: opened(player))
        send(pad, EV_KEY, BTN_SOUTH, 1)
        player.pass_frames(3)
        player.injector.focus(player.injector.create_window(200, 200, 20))
        player.await_listening(False)
        send(pad, EV_KEY, BTN_SOUTH, 1)
        pad.close()
        player.wait_until(lambda: not opened(player))
        player.pass_frames(2)
    assert len(heard(player)) == 1


def test_a_steam_controller_keeps_its_mouse_emulation(x11, devices, tmp_path):
    """The kernel turns that off while the device is open. The last is Steam's virtual gamepad."""
    for number, product in enumerate(["1102", "1142", "11ff"]):
        devices.plug(f"event{number}", BTN_SOUTH, ids=("28de", product))
    with x11.play(tmp_path, "", {"input": 1}, devices.variables) as player:
        assert opened(player) == ["event2"]


def test_hotkeys_alone_open_no_gamepad(x11, devices, tmp_path):
    devices.plug("event3", BTN_SOUTH)
    with x11.play(tmp_path, "", {"hotkeys": 1}, devices.variables) as player:
        assert not opened(player)


def test_no_descriptor_of_ours_takes_the_place_of_a_closed_stream(x11, devices, tmp_path):
    devices.plug("event3", BTN_SOUTH)
    variables = x11.environment(tmp_path, {"input": 1}) | devices.variables

    def has_settled():
        """A new descriptor passes through the lowest free number on its way up."""
        found = descriptors(app)
        ours = [number for number in found if re.search("pipe:|event|inotify", found[number])]
        return "event3" in "".join(found.values()) and min(ours) > 2

    with running(["sh", "-c", "exec vkcube --width 64 --height 64 <&- >&- 2>&-"],
                 env=os.environ | variables) as app:
        wait_until(has_settled, lambda: str(descriptors(app)))

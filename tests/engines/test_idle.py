"""Toolkits and players that draw only when they must are idle in between, and not stuttering."""
import socket
import time

import pytest

from input.rig import wait_until

from . import rig

QT = '''
import sys, threading, time
from PySide6.QtCore import QObject, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtQml import QQmlApplicationEngine

class Stalls(QObject):
    @Slot()
    def sleep(self):
        time.sleep(0.7)

app, stalls = QGuiApplication([]), Stalls()
engine = QQmlApplicationEngine()
engine.rootContext().setContextProperty("stalls", stalls)
engine.loadData(b"""
import QtQuick
Window {
    visible: true; width: 128; height: 128
    Rectangle { id: box; width: 20; height: 20; color: "red" }
    SequentialAnimation {
        running: true; onFinished: Qt.quit()
        %s
    }
}""" % sys.argv[1].encode())
app.exec()
'''


def move(ms):
    return f'NumberAnimation {{ target: box; property: "x"; from: 0; to: 99; duration: {ms} }}\n'


def qt(on, tmp_path, steps):
    with rig.launch(on, tmp_path, ["python3", "-c", QT, steps]) as program:
        program.finish()  # On Wayland, Qt crashes in Mesa as it exits, with or without the layer.
    return rig.summarize(program.log.path)


def long_hitches(found, least_ms):
    """Shorter ones may be real, on a busy machine."""
    return [hitch for hitch in found["hitches"]["list"]
            if hitch["duration_ms"] / hitch["frames"] > least_ms]


@pytest.mark.parametrize("screen", ["weston", "x11"])
def test_qt_quick_between_animations(request, tmp_path, screen):
    pause = "PauseAnimation { duration: 2000 }\n"
    stall = "ScriptAction { script: stalls.sleep() }\n"
    found = qt(request.getfixturevalue(screen), tmp_path,
               move(1500) + pause + move(1500) + stall + move(1500))
    assert found["idle"]["duration_s"] > 1.5
    [hitch] = long_hitches(found, 500)
    assert hitch["cause"] == "blocked", hitch


def test_qt_quick_has_no_limit_of_its_own(weston, tmp_path):
    assert qt(weston, tmp_path, move(6000))["bound"] != "app_limit"


def test_gtk_has_no_limit_of_its_own(wide_weston, tmp_path):
    with rig.launch(wide_weston, tmp_path, ["gtk4-demo", "--run=spinner"]) as program:
        program.wait_for_frames(250)
        program.stop()
    assert rig.summarize(program.log.path)["bound"] != "app_limit"


def test_gtk_with_nothing_to_draw_did_not_hang(x11, tmp_path):
    """Without a window manager it has no focus, and so no cursor that blinks."""
    with rig.launch(x11, tmp_path, rig.GTK) as program:
        program.wait_for_frames(1)
        [log] = program.folder.glob("logs/*.jsonl")
        wait_until(lambda: log.read_bytes().count(b'"ongoing"') >= 10, program.playing.output)
        program.stop()
    assert rig.summarize(log)["idle"]["duration_s"] > 2


def test_a_gtk_text_box(wide_weston, tmp_path):
    on = wide_weston
    with rig.launch(on, tmp_path, rig.GTK, {"input": 1}) as program:
        program.wait_for_frames(20)
        for key in ["a", "shift", "b", "shift", "y", "z"]:
            on.injector.tap(key)
            time.sleep(0.9)  # the user's pause, which is what is tested
        program.stop()
    found = rig.summarize(program.log.path)
    assert found["idle"]["duration_s"] > 2.5 and not long_hitches(found, 300)
    assert found["input_latency_ms"]["max"] < 400


def test_a_paused_mpv(weston, tmp_path):
    (tmp_path / "keys").write_text("b cycle pause\n")
    with rig.launch(weston, tmp_path, [*rig.MPV, f"--input-conf={tmp_path / 'keys'}"]) as program:
        for _ in range(2):
            program.wait_for_frames(40)
            weston.injector.tap("b")
            time.sleep(1.5)
            weston.injector.tap("b")
        program.wait_for_frames(40)
        program.stop()
    found = rig.summarize(program.log.path)
    assert 2.5 < found["idle"]["duration_s"] < 3.5 and not long_hitches(found, 500)


def test_an_mpv_that_awaits_the_network_is_not_idle(weston, tmp_path):
    picture = b"FRAME\n" + bytes(64 * 64 * 3 // 2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        command = [*rig.MPV[:-1], "--cache=no", "--demuxer-lavf-format=yuv4mpegpipe",
                   "--stream-buffer-size=4096", f"tcp://127.0.0.1:{server.getsockname()[1]}"]
        with rig.launch(weston, tmp_path, command) as program, server.accept()[0] as stream:
            stream.sendall(b"YUV4MPEG2 W64 H64 F30:1 Ip A1:1 C420jpeg\n" + picture * 90)
            program.wait_for_frames(60)
            time.sleep(3)
            stream.sendall(picture * 90)
            program.wait_for_frames(30)
            program.stop()
    found = rig.summarize(program.log.path)
    assert "idle" not in found and long_hitches(found, 1000)

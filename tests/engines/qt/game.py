"""A Qt Quick game that plants the stutters of plan.json. ../README.md has the protocol."""
import bz2
import fcntl
import gc
import hashlib
import json
import mmap
import os
import random
import socket
import subprocess
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

import shiboken6
from PySide6.QtCore import Q_ARG, QMetaObject, QRegularExpression, Qt, QUrl
from PySide6.QtGui import QGuiApplication, QImage, QPainter, QRadialGradient
from PySide6.QtQuick import QQuickImageProvider, QQuickView

Event = dict[str, Any]
KIB, MIB = 1 << 10, 1 << 20
PLAN = json.loads(Path("plan.json").read_text())
NOISE = random.randbytes(MIB)
PHOTO = Path("photo.png").read_bytes()

peer = socket.create_connection(("127.0.0.1", PLAN["port"]))
peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
worker, streamer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)


def ask(request: str, number: int) -> None:
    peer.sendall(f"{request} {number}\n".encode())


def repeat(event: Event, step: Callable[[], object]) -> None:
    end = time.monotonic() + event["ms"] / 1000
    while time.monotonic() < end:
        step()


def call_scene(name: str, *arguments: object) -> None:
    QMetaObject.invokeMethod(view.rootObject(), name,
                             *(Q_ARG("QVariant", each) for each in arguments))


def compress_save(event: Event) -> None:
    event["tid"] = threading.get_native_id()
    repeat(event, lambda: zlib.compress(NOISE[:256 * KIB]))


def plant_garbage(event: Event) -> None:
    """Only the main thread may run JavaScript, so the others collect Python's."""
    if event["place"] == "main":
        repeat(event, lambda: call_scene("collect"))
    else:
        repeat(event, gc.collect)


def plant_allocation(event: Event) -> None:
    repeat(event, lambda: b"\1" * (64 * MIB))


def plant_texture(event: Event) -> None:
    call_scene("addPicture", f"image://huge/{event['index']}")


def plant_shader(event: Event) -> None:
    call_scene("addEffect", f"file://{os.getcwd()}/shader{event['index']}.qsb")


def plant_join(event: Event) -> None:
    thread = threading.Thread(target=compress_save, args=[event])
    thread.start()
    thread.join()


def plant_lock(event: Event) -> None:
    lock, is_held = threading.Lock(), threading.Event()

    def hold() -> None:
        with lock:
            is_held.set()
            compress_save(event)

    streamer.submit(hold)
    is_held.wait()
    lock.acquire()


def plant_spin(event: Event) -> None:
    job = streamer.submit(time.sleep, event["ms"] / 1000)
    while not job.done():
        pass


def plant_sleep(event: Event) -> None:
    time.sleep(event["ms"] / 1000)


def plant_socket(event: Event) -> None:
    ask("reply", event["ms"])
    peer.recv(1)


def plant_full_pipe(event: Event) -> None:
    event["name"] = "chat.fifo"
    with open(event["name"], "wb") as pipe:
        ask("drain", event["ms"])
        pipe.write(NOISE[:128 * KIB])


def plant_empty_pipe(event: Event) -> None:
    event["name"] = "orders.fifo"
    with open(event["name"], "rb", buffering=0) as pipe:
        ask("feed", event["ms"])
        pipe.read(1)


def plant_file_lock(event: Event) -> None:
    event["name"] = "profile.lock"
    ask("lock", event["ms"])
    peer.recv(1)
    with open(event["name"], "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)


def plant_fsync(event: Event) -> None:
    event["name"] = "autosave.dat"
    file = os.open(event["name"], os.O_WRONLY)

    def save() -> None:
        os.pwrite(file, NOISE, 0)
        os.fsync(file)

    repeat(event, save)
    os.close(file)


def plant_logging(event: Event) -> None:
    event["name"] = "debug.txt"
    with open(event["name"], "ab", buffering=0) as file:
        repeat(event, lambda: file.write(b"an entity moved\n"))


def plant_cold_read(event: Event) -> None:
    event["name"] = "textures.pak"
    file = os.open(event["name"], os.O_RDONLY)
    repeat(event, lambda: os.pread(file, 16 * KIB, random.randrange(PLAN["pak_size"])))
    os.close(file)


def plant_mapped_read(event: Event) -> None:
    event["name"] = "textures.pak"
    with open(event["name"], "rb") as file:
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            mapped.madvise(mmap.MADV_RANDOM)
            repeat(event, lambda: mapped[random.randrange(PLAN["pak_size"])])


def plant_child(event: Event) -> None:
    event["name"] = "shuf"
    with subprocess.Popen(["shuf", "-i", "1-1000000", "-o", os.devnull]) as child:
        event["child"] = child.pid


def plant_compute(event: Event) -> None:
    repeat(event, lambda: bz2.compress(NOISE[:128 * KIB], 1))


def plant_decode(event: Event) -> None:
    repeat(event, lambda: QImage.fromData(PHOTO, "PNG"))


def plant_regex(event: Event) -> None:
    pattern = QRegularExpression("^(a+)+$")
    repeat(event, lambda: pattern.match("a" * 20 + "!"))


def plant_paint(event: Event) -> None:
    canvas = QImage(1024, 1024, QImage.Format.Format_ARGB32_Premultiplied)
    with QPainter(canvas) as painter:
        repeat(event, lambda: painter.fillRect(canvas.rect(), QRadialGradient(512, 512, 512)))


def plant(event: Event) -> None:
    event |= {"tid": threading.get_native_id(), "begin_ns": time.monotonic_ns()}
    globals()[f"plant_{event['kind']}"](event)
    event["end_ns"] = time.monotonic_ns()


class HugePictures(QQuickImageProvider):
    def __init__(self) -> None:
        super().__init__(QQuickImageProvider.ImageType.Image)
        self.image = QImage(6144, 4096, QImage.Format.Format_ARGB32_Premultiplied)
        self.image.fill(0)

    def requestImage(self, *_: object) -> QImage:
        return self.image


class Game:
    def __init__(self) -> None:
        self.frame = 0
        self.due: dict[tuple[str, str], Event] = {}

    def reach(self, thread: str, phase: str) -> None:
        event = self.due.pop((thread, phase), None)
        if not event:
            return
        event["frame_tid"] = threading.get_native_id()
        if event["place"] == "worker":
            worker.submit(plant, event).result()
        else:
            plant(event)

    def update(self) -> None:
        self.frame += 1
        for event in PLAN["events"]:
            if self.frame == event["frame"]:
                self.due["render" if event["place"] == "render" else "main", event["phase"]] = event
            elif abs(self.frame - event["frame"]) == PLAN["margin"]:
                ask("note", os.getpid())
        self.reach("main", "early")
        repeat({"ms": PLAN["work_ms"]}, lambda: hashlib.md5(NOISE[:128 * KIB]))
        self.reach("main", "late")
        if self.frame == PLAN["frames"]:
            app.exit()

    def start(self) -> None:
        """Python on the render thread would deadlock with a main thread that is in show()."""
        direct = Qt.ConnectionType.DirectConnection
        view.afterAnimating.connect(self.update)
        view.beforeSynchronizing.connect(lambda: self.reach("render", "early"), direct)
        view.afterRendering.connect(lambda: self.reach("render", "late"), direct)


gc.disable()
app = QGuiApplication([])
view = QQuickView()
kinds = {event["kind"] for event in PLAN["events"]}
if "texture" in kinds:
    view.engine().addImageProvider("huge", HugePictures())
view.setSource(QUrl.fromLocalFile(Path(__file__).with_name("scene.qml")))
if "garbage" in kinds:
    call_scene("fillHeap", 150_000)
    heap = [[[index]] for index in range(300_000)]
for pool in worker, streamer:
    pool.submit(int).result()
view.resize(64, 64)
view.show()
game = Game()
game.start()
app.exec()
shiboken6.delete(view)  # Qt crashes at exit if the window outlives its Wayland connection.
Path("truth.json").write_text(json.dumps(PLAN["events"]))

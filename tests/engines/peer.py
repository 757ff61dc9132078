"""The slow world outside a game: a server, both ends of its pipes, and a rival for a file."""
import contextlib
import fcntl
import os
import socket
import threading
import time
from pathlib import Path

PIPE_BYTES = 128 << 10


def cpu_times(pid: int) -> dict[int, int]:
    """Each thread's nanoseconds on a CPU, by the scheduler's own count."""
    times = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):  # The thread has just ended.
            times[int(task.name)] = int((task / "schedstat").read_text().split()[0])
    return times


class Peer:
    """Serves one game in `folder`. Each request is a line with a method's name and a number."""

    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        self.folder = folder
        self.notes: list[dict[int, int]] = []
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = self.listener.getsockname()[1]
        (folder / "profile.lock").touch()
        self.chat, self.orders = (self.open_pipe(stack, folder / name)
                                  for name in ("chat.fifo", "orders.fifo"))
        threading.Thread(target=self.serve, daemon=True).start()

    @staticmethod
    def open_pipe(stack: contextlib.ExitStack, path: Path) -> int:
        os.mkfifo(path)
        pipe = os.open(path, os.O_RDWR)
        stack.callback(os.close, pipe)
        return pipe

    def serve(self) -> None:
        self.game, _ = self.listener.accept()
        with self.game, self.game.makefile() as requests:
            for line in requests:
                request, number = line.split()
                getattr(self, request)(int(number))

    def note(self, pid: int) -> None:
        """Comes some frames before and after each stutter."""
        self.notes.append(cpu_times(pid))
        with open(self.folder / "textures.pak", "rb") as pak:
            os.posix_fadvise(pak.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def reply(self, ms: int) -> None:
        time.sleep(ms / 1000)
        self.game.send(b"!")

    def feed(self, ms: int) -> None:
        time.sleep(ms / 1000)
        os.write(self.orders, b"\n")

    def drain(self, ms: int) -> None:
        time.sleep(ms / 1000)
        left = PIPE_BYTES
        while left > 0:
            left -= len(os.read(self.chat, PIPE_BYTES))

    def lock(self, ms: int) -> None:
        with open(self.folder / "profile.lock", "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.game.send(b"!")
            time.sleep(ms / 1000)

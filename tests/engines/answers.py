"""The right answers, taken from the games' source and from Linux's perf, never from our output.

Modules and functions are regular expressions, which match the start of a module's name and any
part of a function's.
"""
from dataclasses import dataclass

NOTHING = "(?!)"
# Any stutter may end in these, so they say little unless their function is the right one.
SYSTEM = (r"libc\.so|libm\.so|libstdc\+\+|ld-linux|\[vdso|linux-vdso|ntdll\.|kernelbase\.dll"
          r"|kernel32\.dll|msvcrt\.dll|ucrtbase\.dll")
# These hold nearly all of the program, and are stripped.
HOSTS = r"python3|libpyside6|libshiboken6|Qt\w+\.abi3|godot3-runner"
# Code from a JIT is in no module.
NO_MODULE = r"\[anonymous\]|.*memfd:"
# The work and the pause of every ordinary frame.
INNOCENT = "simulate|limit_rate|libcrypto|_hashlib|libzstd"
DRIVER = "libvulkan_lvp|libLLVM|libgallium"


@dataclass(frozen=True)
class Answer:
    waits: tuple[str, ...] = ()  # what the culprit may be said to wait on; none if it runs
    modules: str = NOTHING  # those that no ordinary frame spends its time in
    functions: str = NOTHING
    is_shared_out: bool = False  # the engine chooses the threads, so the scheduler's counts tell


ANSWERS = {
    "allocation": Answer(functions="plant_allocation|memset|Virtual|mmap|munmap|PyBytes_Repeat"),
    # Godot runs a child through popen(), and reads its output.
    "child": Answer(("child", "pipe"), "shuf|convert", "plant_child|waitpid|wait4|CreateProcess"),
    "cold_read": Answer(("file",), functions="plant_cold_read|[^h]read|^read|ReadFile|seek"),
    "compute": Answer(modules="libbz2|_bz2", functions="plant_compute"),
    "decode": Answer(modules=r"libpng16|libz\.", functions="QImageReader::read|QImage::fromData"),
    "empty_pipe": Answer(("pipe",), functions="plant_empty_pipe|[^h]read|^read|ReadFile|fgets"),
    "file_lock": Answer(("file", "lock"), "fcntl", "flock"),
    "fsync": Answer(("file",), functions="fsync|FlushFileBuffers|FlushBuffers|[wW]rite"),
    "full_pipe": Answer(("pipe",), functions="plant_full_pipe|[wW]rite|printf"),
    "garbage": Answer(modules="libQt6Qml", functions="PyGC_Collect"),
    "join": Answer(modules=r"libz\.", functions="compress_save"),
    "lock": Answer(modules=r"libz\.", functions="compress_save"),
    "logging": Answer(functions="plant_logging|[wW]rite|fflush"),
    "mapped_read": Answer(("file",), r"mmap\.", "plant_mapped_read"),
    "paint": Answer(modules="libQt6Gui", is_shared_out=True),
    "regex": Answer(modules="libpcre2", functions="QRegularExpression::match"),
    "shader": Answer(modules=DRIVER, is_shared_out=True),
    "sleep": Answer(("timer",), functions="plant_sleep|[sS]leep|NtDelayExecution"),
    "socket": Answer(("socket",), r"ws2_32|_socket\.", "plant_socket|recv|poll"),
    "spin": Answer(functions="plant_spin"),
    "texture": Answer(modules=f"{DRIVER}|libQt6Gui|libQt6Quick|d3d11",
                      functions="plant_texture|memcpy|memmove", is_shared_out=True),
}

"""Naming the functions of programs that real compilers built."""
import base64
import functools
import http.server
import os
import re
import shutil
import struct
import subprocess
import threading
import time
import zlib

import pytest

from cli.command import presentscope, summary, words
from cli.profiles import Stutter, stuttering
from cli.synthetic import write

# Each function prints where it was called from, less one, as the layer would log it.
SOURCE = """#include <stdio.h>
extern char __executable_start[];
static volatile int calls;
#define TELL printf("%tu\\n", (char *)__builtin_return_address(0) - __executable_start - 1)
__attribute__((noinline)) void leaf(void) { TELL; calls++; }
static inline __attribute__((always_inline)) void relax_edge(void) { leaf(); calls++; }
OPEN __attribute__((noinline)) RESULT find_path(PARAMETERS) { TELL;
    relax_edge(); calls++; } CLOSE
__attribute__((noinline)) void update_ai(void) { CALL; calls++; }
int main(void) { update_ai(); return 0; }
"""
IN_C = ["-DOPEN=", "-DCLOSE=", "-DRESULT=void", "-DPARAMETERS=void", "-DCALL=find_path()"]
IN_CPP = ["-xc++", "-DOPEN=namespace ai { template <class A, class B>", "-DCLOSE=}",
          "-DRESULT=void", "-DPARAMETERS=A, B", "-DCALL=ai::find_path(calls, 1.0)"]


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


class Game:
    def __init__(self, folder, *compiler):
        self.folder, self.path = folder, folder / "game"
        (folder / "ai.c").write_text(SOURCE)
        output(*compiler, "-O2", "-o", self.path, folder / "ai.c")
        found = re.search(r"Build ID: (\w+)", output("readelf", "-n", self.path))
        self.id = found and found[1]
        self.stack = [(0, 1 + i, int(line)) for i, line in enumerate(output(self.path).split())]

    def log(self, path=None, **facts):
        module = {"path": str(path or self.path), "build_id": self.id}
        return write(self.folder / "game.jsonl",
                     stuttering([module], Stutter([(self.stack, 30)]), **facts))

    def strip_into(self, debug_file):
        debug_file.parent.mkdir(parents=True)
        output("objcopy", "--only-keep-debug", self.path, debug_file)
        output("strip", self.path)


def stack(*arguments, **options):
    [hitch] = summary(*arguments, **options)["windows"][0]["hitches"]["list"]
    assert hitch.get("function") == hitch["stack"][0].get("function")
    return [(call.get("function"), call.get("file"), call.get("line")) for call in hitch["stack"]]


NAMED = [("relax_edge", "ai.c", 6), ("find_path", "ai.c", 8), ("update_ai", "ai.c", 9)]
UNNAMED = [(None, None, None)] * 2


@pytest.fixture
def game(tmp_path):
    return Game(tmp_path, "gcc", "-g", *IN_C)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_debug_information_gives_lines_and_inlined_functions(tmp_path, compiler):
    log = Game(tmp_path, compiler, "-g", "-Wl,--build-id", *IN_C).log()
    assert stack(log) == NAMED
    assert "in relax_edge (ai.c:6), called from find_path" in words("summary", log)


def test_symbols_alone_give_readable_names(tmp_path):
    assert stack(Game(tmp_path, "clang", "-Wl,--build-id", *IN_CPP).log()) == [
        ("ai::find_path<int, double>", None, None), ("update_ai", None, None)]


@pytest.mark.parametrize("symbol, name", [
    ("find_path.cold", "find_path"), ("find_path.isra.0.cold", "find_path"),
    ("_ZN2ai4stepEv.llvm.123", "ai::step"), ("game.ai.partition", "game.ai.partition"),
    ("_ZN14$LT$ai..Bot$GT4stepE", "$LT$ai..Bot$GT::step")])
def test_only_a_compilers_mark_is_cut_from_a_name(tmp_path, symbol, name):
    """Zig, Go and Rust have dots within their names."""
    game = Game(tmp_path, "gcc", *IN_C)
    output("objcopy", f"--redefine-sym=find_path={symbol}", game.path)
    assert stack(game.log())[0][0] == name


@pytest.mark.parametrize("place", ["game.debug", ".build-id/{:.2}/{}.debug"])
def test_a_stripped_game_is_named_from_a_directory(game, tmp_path, place):
    game.strip_into(tmp_path / "symbols" / place.format(game.id, game.id[2:]))
    assert stack(game.log()) == UNNAMED
    game.path.unlink()
    assert stack("--symbols", tmp_path / "symbols", game.log()) == NAMED
    assert "needs a directory" in presentscope("summary", "--symbols", game.path, game.log(),
                                               status=2).stderr


def test_another_build_names_nothing(game, tmp_path):
    log = game.log()
    Game(tmp_path, "gcc", "-g", "-fno-plt", *IN_C)
    assert stack(log) == stack("--symbols", tmp_path, log) == UNNAMED
    assert f"{game.path} is not used" in presentscope("summary", "--symbols", tmp_path, log).stderr


@pytest.mark.parametrize("module, helps", [("/game", True), ("/Game.EXE", False),
                                           ("[anonymous]", False)])
def test_debug_files_are_asked_for_only_where_they_are_read(tmp_path, module, helps):
    log = write(tmp_path / "log", stuttering([{"path": module}], Stutter([([(0, 16, 17)], 30)])))
    assert ("--symbols" in words("summary", log)) == helps


def test_a_file_without_an_id_must_be_older_than_the_run(tmp_path):
    game = Game(tmp_path, "gcc", "-g", "-Wl,--build-id=none", *IN_C)
    assert stack(game.log(realtime_ns=time.time_ns())) == NAMED
    newer = game.log(realtime_ns=time.time_ns()).rename(tmp_path / "newer.jsonl")
    older = game.log(realtime_ns=time.time_ns() - 10 ** 12)
    assert stack(older) == UNNAMED
    for logs in ([newer, older], [older, newer]):
        said = presentscope("summary", "--json", *logs).stdout.splitlines()
        assert ["relax_edge" in line for line in said] == [log == newer for log in logs]


def test_a_module_that_is_no_program_is_left_alone(game, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "half").write_bytes(game.path.read_bytes()[:500])
    for path in ("pipe", "half", "ai.c", "."):
        assert stack(game.log(tmp_path / path)) == UNNAMED


def test_a_path_in_the_home_directory_is_found_and_never_published(game, tmp_path):
    (tmp_path / "secret").mkdir()
    shutil.move(game.path, tmp_path / "secret")
    log, home = game.log("~/secret/game"), {"env": os.environ | {"HOME": str(tmp_path)}}
    assert stack(log, **home) == NAMED
    page = presentscope("report", "-o", "-", log, **home).stdout
    pieces = re.findall(r'class="pack" data-base64="([^"]*)', page)
    packed = zlib.decompress(b"".join(map(base64.b64decode, pieces)))
    assert b"relax_edge" in packed
    assert "secret" not in page and b"secret" not in packed


def test_debuginfod_is_asked_only_on_request(game, tmp_path):
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    game.strip_into(tmp_path / "served/buildid" / game.id / "debuginfo")
    with http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "HOME": str(tmp_path)}
        assert stack(game.log(), env=env) == UNNAMED and not asked
        assert stack("--debuginfod", game.log(), env=env) == NAMED and asked
        server.shutdown()


@pytest.mark.parametrize("flags, names", [([], ["a_long_static_function", "exported"]),
                                          (["-s"], [None, "exported"])])
def test_a_windows_program_is_named_from_its_symbols_and_exports(tmp_path, flags, names):
    (tmp_path / "game.c").write_text(
        "volatile int n;"
        "__attribute__((noinline)) static void a_long_static_function(void) { n++; }"
        "__declspec(dllexport) void exported(void) { a_long_static_function(); n++; }")
    output("clang", "--target=x86_64-w64-windows-gnu", "-c", "-o", tmp_path / "game.o",
           tmp_path / "game.c")
    link = ["ld.lld", "-m", "i386pep", "--entry=exported", tmp_path / "game.o", "-o"]
    output(*link, tmp_path / "whole.exe")
    output(*link, tmp_path / "game.exe", *flags)
    starts = {name: int(address, 16) - 0x140000000 for address, name in
              re.findall(r"(\w+) [tT] (\w+)", output("nm", tmp_path / "whole.exe"))}
    image = (tmp_path / "game.exe").read_bytes()
    stamp, size = struct.unpack_from("<8xI68xI", image, struct.unpack_from("<I", image, 0x3c)[0])
    calls = [(0, starts[name], starts[name] + 1) for name in ("exported", "a_long_static_function")]

    def named(build_id):
        module = {"path": str(tmp_path / "game.exe"), "build_id": build_id}
        log = write(tmp_path / "log", stuttering([module], Stutter([(calls, 30)])))
        return [name for name, _, _ in stack(log)]

    assert named(f"{stamp:08x}{size:x}") == names
    assert named(f"{stamp + 1:08x}{size:x}") == [None, None]

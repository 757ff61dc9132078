"""A hitch names what was compiled by the threads that held it up, and nothing else."""
import pytest

from cli.command import presentscope, window, words
from cli.synthetic import MS, START, close_up, from_frame_times, thread, write

END = START + (50 * 10 + 110) * MS  # the present that ends the slow frame


def compile_line(ms, before_ms=1, tid=42, **fields):
    return {"type": "compile", "time_ns": END - before_ms * MS, "span_ns": round(ms * MS),
            "tid": tid, **({"presents": True} if tid == 42 else {}), **fields}


def log_with(tmp_path, *notes, **slow_frame):
    lines = from_frame_times([10] * 50 + [110] + [10] * 50, latency_ms=None)
    lines[2 + 51].update(slow_frame)
    return write(tmp_path / "log.jsonl", [*lines[:-1], *notes, lines[-1]])


def hitch_with(*arguments, **slow_frame):
    [hitch] = window(log_with(*arguments, **slow_frame))["hitches"]["list"]
    return hitch


def test_the_costliest_comes_first(tmp_path):
    hitch = hitch_with(tmp_path,
                       compile_line(30, shaders=["a.vert", "b.frag"]),
                       compile_line(70, before_ms=35, name="water", shaders=["a.vert", "c.frag"]),
                       compile_line(0.1, shaders=["negligible"]),
                       compile_line(500, tid=7, name="background"),
                       compile_line(5, before_ms=115, name="earlier"),
                       compile_line(5, before_ms=-5, name="later"), compile_ns=100 * MS)
    assert hitch["pipelines"] == ["water", "a.vert", "c.frag", "b.frag"]
    assert hitch["evidence"].endswith("; 'water' took 70.0 ms to compile, the longest")


def test_a_thread_that_the_frame_waited_for(tmp_path):
    sample = close_up(END, 110 * MS, 10 * MS, asleep_ns=100 * MS)
    sample["threads"].append(thread("dxvk-cs", 7, running_ns=100 * MS, compile_ns=100 * MS,
                                    compile_end_ns=END - MS))
    shaders = ["VS_" + "6b31b350" * 5, "FS_" + "0c27d1aa" * 5]
    hitch = hitch_with(tmp_path, sample, compile_line(100, tid=7, shaders=shaders),
                       compile_line(300, tid=8, name="background"))
    assert (hitch["cause"], hitch["pipelines"]) == ("compile", shaders)
    assert "'VS_6b31b350 + FS_0c27d1aa' took 100.0 ms" in hitch["evidence"]


def test_a_batch_is_not_blamed_on_one_of_it(tmp_path):
    hitch = hitch_with(tmp_path, compile_line(100, name="sky", batch=9), compile_ns=100 * MS)
    assert "a batch of 9, with 'sky', took 100.0 ms" in hitch["evidence"]


def test_a_small_compile_in_a_hitch_of_another_cause_is_not_named(tmp_path):
    hitch = hitch_with(tmp_path, close_up(END, 110 * MS, 10 * MS, running_ns=105 * MS),
                       compile_line(2, name="innocent"), compile_ns=2 * MS)
    assert hitch["cause"] == "cpu" and "pipelines" not in hitch


def test_names_stay_text(tmp_path):
    log = log_with(tmp_path, compile_line(100, name="\x1b[2J\n" + "é" * 999,
                                          shaders=[7, "", *"abcdefgh"]), compile_ns=100 * MS)
    assert "\x1b" not in words("summary", log)
    assert window(log)["hitches"]["list"][0]["pipelines"][1:] == list("abcde")


@pytest.mark.parametrize("fields", [{"span_ns": -1}, {"time_ns": "soon"}, {"tid": None}])
def test_a_damaged_line_is_refused(tmp_path, fields):
    log = log_with(tmp_path, compile_line(100, name="water") | fields)
    assert next(iter(fields)) in presentscope("summary", log, status=2).stderr


@pytest.mark.parametrize("gpu, names", [("llvmpipe", ["water"]), ("Radeon", None)])
def test_a_software_renderer_compiles_at_the_first_draw(tmp_path, gpu, names):
    lines = from_frame_times([10] * 50 + [110] + [10] * 50, latency_ms=None)
    lines[1]["gpu"] = gpu
    lines[2 + 51]["sync_ns"] = 100 * MS
    notes = [close_up(END, 110 * MS, 10 * MS, asleep_ns=100 * MS),
             compile_line(3, before_ms=112, name="water")]
    log = write(tmp_path / "log.jsonl", [*lines[:-1], *notes, lines[-1]])
    [hitch] = window(log)["hitches"]["list"]
    assert (hitch["cause"], hitch.get("pipelines")) == ("gpu", names)

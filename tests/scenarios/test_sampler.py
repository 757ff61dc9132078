"""The sampler's and the sensors' threads, in processes that make life hard for them."""
import pytest

from harness import environment, run
from harness.launch import BUILD

ON = {"system": 1, "slow_sensors": 1, "stalls": 1}


def tallies(log):
    return [line for line in log.of("system") if "presents" in line]


def with_mischief(tmp_path, **variables):
    preload = environment(tmp_path)["LD_PRELOAD"]
    return {"LD_PRELOAD": f"{preload}:{BUILD}/tests/system/libmischief.so", **variables}


def test_the_kernel_is_sampled_by_default_and_the_sensors_are_not(tmp_path):
    log = run(tmp_path, "frames=100", settings={"system": ""}).log
    assert tallies(log) and not any("cpu_read_ns" in line for line in log.of("system"))
    assert not run(tmp_path, "frames=100", settings={"system": 0}).log.of("system")


def test_a_slow_frame_gets_a_close_up_with_its_compile(tmp_path):
    log = run(tmp_path, "frames=200 cpu=2 at=100:compile:150", settings=ON).log
    close_up, = [line for line in log.of("system") if line.get("frame_ns", 0) > 100_000_000]
    assert close_up["present_begin_ns"] == log.frames[100]["present_begin_ns"]
    presenter = close_up["threads"][0]
    assert presenter["presents"] and presenter["compile_ns"] == pytest.approx(150e6, rel=0.01)
    assert sum(line["presents"] for line in tallies(log)) > 150
    assert any("slow_read_ns" in line for line in log.of("system"))


@pytest.mark.parametrize("app", ["cpu=1 jitter=60", "cpu=200", "cpu=2"])
def test_samples_stay_under_a_fifth_of_the_log(tmp_path, app):
    lines = run(tmp_path, f"frames=1500 {app}", settings=ON).log.path.read_text().splitlines()
    samples = sum(len(line) for line in lines if line.startswith('{"type":"system"'))
    assert 0 < samples < (sum(map(len, lines)) - samples) / 5


@pytest.mark.parametrize("app, status", [
    ("end=exit", 7), ("at=50:fork", 0), ("instances=3", 0), ("devices=2 threads=2", 0),
    ("churn=swapchain", 0)])
def test_the_threads_come_and_go_with_the_app(tmp_path, app, status):
    log = run(tmp_path, f"frames=100 {app}", settings=ON, status=status, accounted=False).logs[-1]
    assert log.complete and tallies(log)


def test_several_presenting_threads_are_not_taken_for_one(tmp_path):
    log = run(tmp_path, "frames=200 threads=2", settings=ON).log
    threads = [thread for line in tallies(log) for thread in line["threads"]]
    assert threads and not any("presents" in thread for thread in threads)


def test_samples_from_before_a_capture_stay_out_of_it(tmp_path):
    log = run(tmp_path, "frames=500", settings=ON | {"delay": 5, "source": "none"},
              accounted=False).log
    earliest = min(line["time_ns"] for line in log.of("system"))
    assert earliest > log.frames[0]["present_begin_ns"] - 17_000_000


def test_what_the_kernel_does_not_count_is_absent(tmp_path):
    log = run(tmp_path, "frames=200 at=100:cpu:150", settings={"system": 1},
              env=with_mischief(tmp_path, HIDE_SCHEDSTAT="1")).log
    assert log.of("system") == tallies(log) != []
    assert not any(line.keys() & {"frozen_ns", "threads"} for line in tallies(log))


def test_descriptors_that_the_app_took_over_are_left_alone(tmp_path):
    (tmp_path / "own").write_text("1 1 1")
    log = run(tmp_path, "frames=300", settings={"system": 1},
              env=with_mischief(tmp_path, STEAL_DESCRIPTORS=str(tmp_path / "own"))).log
    assert min(line["threads"][0]["running_ns"] for line in tallies(log)[1:-1]) > 0

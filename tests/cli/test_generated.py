"""What the command says of generated frames, and of the layers around ours."""
import json
import statistics

import pytest

import harness
from cli.command import window, words
from harness import MS
from harness.neighbours import FRAME_GENERATOR, place


def generate(folder, side, multiplier, app, settings={}):
    env = place(folder, **{side: FRAME_GENERATOR}) | {"STAND_IN_MULTIPLIER": str(multiplier)}
    return harness.run(folder, f"frames=400 pause=200 {app}", "hz=120", settings, env=env,
                       accounted=False)


def write(folder, swapchain, frames):
    lines = [{"type": "header", "format": 1},
             {"type": "swapchain", "swapchain": 1, "display_stage": "pixel_out", **swapchain},
             {"type": "refresh", "swapchain": 1, "duration_ns": 10 * MS, "mode": "fixed"}]
    lines += [{"type": "frame", "swapchain": 1, "frame": number, "status": "displayed", **frame}
              for number, frame in enumerate(frames)]
    (folder / "log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder / "log.jsonl"


def present(begin_ms, end_ms, shown_ms, **fields):
    return {"present_begin_ns": (1000 + begin_ms) * MS, "present_end_ns": (1000 + end_ms) * MS,
            "pixel_out_ns": (1000 + shown_ms) * MS, **fields}


@pytest.mark.parametrize("multiplier, app, fps, verdict", [
    (2, "cpu=21", 1000 / 21, "CPU-bound"), (3, "cpu=5", 40, "Display-bound"),
    (2, "cpu=2 gpu=25 in_flight=3", 40, "GPU-bound")])
def test_both_rates_and_the_rendered_frames_latency(tmp_path, multiplier, app, fps, verdict):
    result = generate(tmp_path, "above", multiplier, app, {"gpu": 1})
    found = window(result.log.path)
    assert found["fps"] == pytest.approx(
        {"rendered": fps, "presented": multiplier * fps, "displayed": multiplier * fps}, rel=0.01)
    images = sorted(result.shown(), key=lambda line: line["frame"])[multiplier - 1::multiplier]
    latencies = [image["pixel_visible_ns"] - call["begin_ns"]
                 for call, image in zip(result.app.of("present"), images, strict=True)]
    assert found["latency_ms"]["mean"] == pytest.approx(statistics.mean(latencies) / MS, abs=0.01)
    assert found["frame_time_ms"]["p50"] == pytest.approx(1000 / fps, abs=0.01)
    assert found["cpu_time_ms"]["p50"] == pytest.approx(int(app.split()[0][4:]), abs=0.01)
    text = words("summary", "-v", result.log.path)
    assert "displayed with generated frames" in text and "rendered by the game" in text
    assert verdict in text
    assert found["layers_above"] == "lsfg-vk-layer"


def test_beneath_us_there_is_only_the_games_rate(tmp_path):
    path = generate(tmp_path, "beneath", 3, "cpu=5").log.path
    found, text = window(path), words("summary", "-v", path)
    assert found["fps"] == pytest.approx({"rendered": 40, "presented": 40}, rel=0.01)
    assert "latency_ms" not in found
    assert "lsfg-vk's frames are not seen" in text and "CPU-bound" not in text


def test_a_frame_begins_with_the_first_present_of_its_reflex_id(tmp_path):
    frames = []
    for start in range(0, 4000, 20):
        frames += [present(start, start + 1, start + 5, generated=True,
                           input_ns=(990 + start) * MS, input_sample_ns=(993 + start) * MS),
                   present(start + 10, start + 11, start + 15)]
    found = window(write(tmp_path, {}, frames))
    assert found["fps"] == {"rendered": 50, "presented": 100, "displayed": 100}
    assert (found["latency_ms"]["max"], found["input_latency_ms"]["max"]) == (15, 25)


def test_generated_frames_alone_are_no_frames_of_the_game(tmp_path):
    frames = [present(start, start + 1, start + 5, generated=True) for start in range(0, 400, 10)]
    frames[0].pop("generated")
    assert "fps" not in window(write(tmp_path, {}, frames))


def test_nothing_is_guessed_from_presents_that_come_in_pairs(tmp_path):
    """So they can with FSR, which leaves no other sign."""
    frames = [present(start + late, start + late + 1, start + 5 + 10 * late)
              for start in range(0, 4000, 20) for late in (0, 1)]
    assert "rendered" not in window(write(tmp_path, {}, frames))["fps"]


def test_beneath_gamescope_vsync_is_told_by_the_frames(tmp_path):
    swapchain = {"present_mode": "unknown", "layers_above": "FROG_gamescope_wsi_x86_64"}
    frames = [present(start, start + 7, start + 25) for start in range(0, 4000, 10)]
    text = words("summary", "-v", write(tmp_path, swapchain, frames))
    assert "Display-bound" in text and "gamescope's layer lies above" in text

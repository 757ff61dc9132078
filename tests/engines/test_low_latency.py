"""--low-latency from a key press to the pixels, in RetroArch's menu."""
import random
import statistics
import time

from . import rig

PRESSES = 16


def response_ms(weston, folder, settings):
    dice = random.Random(1)
    with rig.launch(weston, folder, rig.RETROARCH, {"watch": "0,0,256,256", **settings}) as program:
        program.wait_for_frames(200)
        for press in range(PRESSES):
            # RetroArch looks at the keyboard once a frame, and would miss a tap.
            key = ("down", "up")[press % 2]
            weston.injector.key(key, True)
            time.sleep(0.12)
            weston.injector.key(key, False)
            time.sleep(0.6 + dice.random() / 20)
        program.stop()
    answers = [frame["present_begin_ns"] + frame["latency_ns"] - frame["response_to_ns"]
               for frame in program.log.frames if {"response_to_ns", "latency_ns"} <= set(frame)]
    assert len(answers) >= PRESSES / 2
    return statistics.median(answers) / 1e6, rig.summarize(program.log.path)


def test_retroarch_answers_a_key_sooner(weston, tmp_path):
    plain_ms, plain = response_ms(weston, tmp_path, {"gpu": 1})
    low_ms, low = response_ms(weston, tmp_path, {"low_latency": 1})
    print(f"{plain_ms:.1f} ms at {plain['fps']['displayed']:.1f} fps, and {low_ms:.1f} ms at "
          f"{low['fps']['displayed']:.1f}; foretold {plain.get('low_latency')}, "
          f"claimed {low.get('low_latency')}")
    assert low_ms < plain_ms - plain["display_interval_ms"]["p50"] / 2
    assert plain["low_latency"]["would_save_ms"] >= low["low_latency"]["saved_ms"] > 0
    assert low["fps"]["displayed"] > 0.9 * plain["fps"]["displayed"]

"""How frames reached the screen, and times that are estimates, in everything that shows them."""
from cli.command import presentscope, window, words
from cli.synthetic import frame, header, swapchain, write


def log(folder, *stretches):
    """Each stretch is a number of frames and their fields."""
    fields = [given for count, given in stretches for _ in range(count)]
    return write(folder / "log.jsonl", [
        header(), swapchain(source="x11"),
        *(frame(i, 10 * i, **given) for i, given in enumerate(fields)), {"type": "end"}])


def test_shares_and_counts(tmp_path):
    path = log(tmp_path, (70, {"scanout": "direct", "torn": False}),
               (5, {"scanout": "direct", "torn": True}), (25, {"scanout": "composited"}),
               (10, {"latency_ms": None, "status": "discarded"}))
    assert "Scanout 75.0% direct scanout, 25.0% composited; 5 frames torn" in words(
        "summary", "-v", path)
    assert window(path)["scanout"] == {
        "direct": 75, "composited": 25, "copied": 0, "torn": 5, "not_torn": 70}
    assert not window(path)["latency_is_estimate"]


def test_one_composited_frame_is_not_rounded_away(tmp_path):
    path = log(tmp_path, (5000, {"scanout": "direct", "torn": False}),
               (1, {"scanout": "composited", "torn": False}))
    assert "99.9% direct scanout, 0.1% composited; no tearing" in words("summary", "-v", path)


def test_nothing_is_said_that_the_log_does_not_say(tmp_path):
    path = log(tmp_path, (30, {"scanout": "a newer way"}))
    assert "Scanout" not in words("summary", "-v", path) and "scanout" not in window(path)
    said = words("summary", "-v", log(tmp_path, (30, {}), (10, {"scanout": "composited"})))
    assert "100.0% composited (of the 10 frames for which it is known)" in said
    assert "tearing" not in said


def test_an_estimate_is_called_one_everywhere(tmp_path):
    path = log(tmp_path, (30, {}), (10, {"estimate": "copy"}))
    said = words("summary", "-v", path)
    assert "an estimated 20.0 ms" in said and "Latency (estimate)" in said
    assert "Latency is an estimate: for 10 of 40 frames, the time is that of the X server" in said
    assert window(path)["latency_is_estimate"]
    assert "from estimated display times" in words("check", "--max-latency-p95", 30, path)
    assert "display times are estimates" in presentscope("export", "-f", "presentmon", path).stderr


def test_a_newer_kind_of_estimate_is_still_one(tmp_path):
    assert window(log(tmp_path, (30, {"estimate": "newer"})))["latency_is_estimate"]

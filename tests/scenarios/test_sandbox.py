"""Apps that shut themselves in, change their environment or replace stderr while the layer runs."""
import pytest

from harness import APP, sanitizer
from harness.whims import with_whim

pytestmark = pytest.mark.skipif(bool(sanitizer()),
                                reason="its runtime opens files and reads the environment")

EVERYTHING = {"system": 1, "stalls": 1, "control": 1, "sensors": 1}
SANDBOXED = "seccomp filter"


@pytest.fixture
def whimsical(run, tmp_path):
    def play(whim, cue, app, settings=EVERYTHING, env={}, **options):
        result = run(app, "hz=200", settings, virtual=False,
                     env=with_whim(tmp_path, whim, cue) | env, **{"warnings": None, **options})
        assert result.app.of("whim"), "the cue never came"
        return result

    return play


def at_frame(number):
    return f'"type":"input","player":0,"frame":{number},'


@pytest.mark.parametrize("whim", ["no-openat", "only-drawing"])
def test_filter_on_every_thread_in_the_middle_of_a_run(whimsical, whim):
    """A long frame, a tally, a reading, the socket's upkeep and the exit all come after it."""
    result = whimsical(whim, at_frame(130), "frames=360 at=200:cpu:80 at=220:recreate")
    assert len(result.log.frames) == 360
    assert result.messages and all(SANDBOXED in line for line in result.messages)
    assert result.log.of("system")


@pytest.mark.parametrize("whim", ["no-openat", "only-drawing"])
def test_filter_on_every_thread_as_soon_as_there_is_a_swapchain(whimsical, whim):
    result = whimsical(whim, '"type":"swapchain"', "frames=70", accounted=False)
    assert len(result.app.of("present", result="VK_SUCCESS")) == 70
    assert any("cannot create a log" in line and SANDBOXED in line
               for line in result.messages) or result.log.complete


@pytest.mark.parametrize("cue", ['"type":"swapchain"', at_frame(80)])
def test_filter_while_the_flight_recorder_saves(whimsical, cue):
    result = whimsical("only-drawing", cue, "frames=130 at=100:cpu:200",
                       EVERYTHING | {"capture": "manual", "save_over": 100}, accounted=False)
    assert len(result.app.of("present", result="VK_SUCCESS")) == 130


@pytest.mark.parametrize("whim", ["no-openat thread", "only-drawing thread"])
def test_filter_on_the_apps_thread_alone_costs_nothing(whimsical, whim):
    result = whimsical(whim, '"type":"swapchain"', "frames=100 at=80:recreate", warnings=0)
    assert len(result.log.frames) == 100 and result.log.of("system")


def test_threads_that_start_under_a_filter_open_nothing(whimsical):
    result = whimsical("no-openat thread", at_frame(60), "frames=80 at=70:recreate-apart",
                       EVERYTHING | {"source": "present_wait", "input": 1})
    assert len(result.log.frames) == 80


@pytest.mark.parametrize("cue", ['"type":"swapchain"', at_frame(3)])
def test_our_threads_do_not_read_the_environment(whimsical, tmp_path, cue):
    """They look for old sockets, name the log by the date, and put an error into words."""
    (tmp_path / "state/presentscope-control").mkdir(0o700, parents=True)
    (tmp_path / "state/presentscope-control/1-0.sock").touch()
    result = whimsical("setenv", cue, "frames=5 locale", EVERYTHING | {"dir": "/dev/null/logs"},
                       {"LC_ALL": "C.UTF-8", "XDG_STATE_HOME": str(tmp_path / "state")},
                       accounted=False)
    assert any("Not a directory" in line for line in result.messages)


@pytest.mark.parametrize("start", ["2>&-", ""], ids=["closed", "open"])
def test_file_that_becomes_descriptor_2_later_gets_no_messages(whimsical, tmp_path, start):
    saved = tmp_path / "saved game"
    whimsical(str(saved), at_frame(0), ["/bin/sh", "-c", f'exec "$0" {start}', APP],
              {"log": "debug"})
    assert saved.read_bytes() == b""

"""Where in a run an event falls decides what it meets: a calibration, a flush, a full queue."""
import os

import pytest


def sweep(*usual: int, through: range) -> pytest.MarkDecorator:
    """Gives a test the parameter `at`: these frames, or with SWEEP=1 all of the range as well."""
    frames = {*usual, *through} if os.environ.get("SWEEP") else set(usual)
    return pytest.mark.parametrize("at", sorted(frames))

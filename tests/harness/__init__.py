"""Runs programs on the simulated display and reads what they, it and the layer wrote."""
from .checks import (MS, REFRESH_NS, SAME_COURSE_NS, STAGES, check_claims, check_measured,
                     check_nothing_false, check_same_view, intervals, reported)
from .launch import ALLOW_WAIT2, APP, BUILD, VKCUBE, VKCUBE_FAULTS, environment, sanitizer
from .logs import Log, read_log
from .planting import CAUSES, Hitch, plant
from .running import Run, fail_each_allocation, run
from .sweeping import sweep

__all__ = [
    "ALLOW_WAIT2", "APP", "BUILD", "CAUSES", "MS", "REFRESH_NS", "SAME_COURSE_NS", "STAGES",
    "VKCUBE", "VKCUBE_FAULTS", "Hitch", "Log", "Run", "check_claims", "check_measured",
    "check_same_view", "environment", "intervals", "plant", "read_log", "reported", "run",
    "sanitizer", "sweep", "check_nothing_false", "fail_each_allocation",
]

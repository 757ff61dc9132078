"""Runs programs on the simulated display and reads what they, it and the layer wrote."""
from .launch import ALLOW_WAIT2, APP, BUILD, VKCUBE, VKCUBE_FAULTS, environment, sanitizer
from .logs import Log, read_log
from .planting import CAUSES, Hitch, plant
from .running import Run, run

__all__ = ["ALLOW_WAIT2", "APP", "BUILD", "CAUSES", "VKCUBE", "VKCUBE_FAULTS", "Hitch", "Log", "Run",
           "environment", "plant", "read_log", "run", "sanitizer"]

"""As much of logind as Mutter needs to open the guest's devices, on the guest's private bus."""
import os
from pathlib import Path
from typing import Any

from gi.repository import Gio, GLib

SEAT = "/org/freedesktop/login1/seat/seat0"
SESSION = "/org/freedesktop/login1/session/only"
INTERFACES = """
<node>
  <interface name="org.freedesktop.login1.Session">
    <method name="TakeControl"><arg type="b"/></method>
    <method name="ReleaseControl"/>
    <method name="SetType"><arg type="s"/></method>
    <method name="TakeDevice">
      <arg type="u"/><arg type="u"/><arg type="h" direction="out"/><arg type="b" direction="out"/>
    </method>
    <method name="ReleaseDevice"><arg type="u"/><arg type="u"/></method>
    <property name="Active" type="b" access="read"/>
    <property name="Id" type="s" access="read"/>
    <property name="Seat" type="(so)" access="read"/>
  </interface>
  <interface name="org.freedesktop.login1.Seat">
    <property name="Id" type="s" access="read"/>
  </interface>
</node>"""

taken: dict[tuple[int, int], int] = {}


def on_call(bus: Any, sender: str, path: str, interface: str, method: str, arguments: Any,
            call: Any) -> None:
    device = arguments.unpack()
    if method == "TakeDevice":
        taken[device] = os.open("/dev/char/{}:{}".format(*device), os.O_RDWR | os.O_NONBLOCK)
        descriptors = Gio.UnixFDList()
        answer = GLib.Variant("(hb)", (descriptors.append(taken[device]), False))
        call.return_value_with_unix_fd_list(answer, descriptors)
        return
    if method == "ReleaseDevice":
        os.close(taken.pop(device))
    call.return_value(None)


def on_get(bus: Any, sender: str, path: str, interface: str, name: str) -> Any:
    properties = {"Active": ("b", True), "Id": ("s", Path(path).name),
                  "Seat": ("(so)", ("seat0", SEAT))}
    return GLib.Variant(*properties[name])


def main() -> None:
    sessions = Path("/run/systemd/sessions")
    sessions.mkdir(parents=True, exist_ok=True)
    (sessions / "only").write_text("ACTIVE=1\n")
    bus = Gio.bus_get_sync(Gio.BusType.SESSION)
    node = Gio.DBusNodeInfo.new_for_xml(INTERFACES)
    for path, interface in zip((SESSION, SEAT), node.interfaces):
        bus.register_object(path, interface, on_call, on_get, None)
    Gio.bus_own_name_on_connection(bus, "org.freedesktop.login1", 0,
                                   lambda *_: Path("/run/user/logind").touch(), None)
    GLib.MainLoop().run()


main()

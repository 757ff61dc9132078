# What a job can call in the guest: `open_DESKTOP`, `close_desktop` and `traced`.
# shellcheck shell=bash
unset BASH_ENV
export VK_DRIVER_FILES=/opt/guest/hardware_paths.json LP_NUM_THREADS=0 NODEVICE_SELECT=1
export XDG_DATA_DIRS=/opt/build/share:/usr/share
# shellcheck source=/dev/null
[[ ! -e /tmp/session ]] || source /tmp/session

# start [VARIABLE=VALUE]... COMMAND...
# The first two make llvmpipe pass for a GPU: glamor refuses it by its name.
start() {
    setsid env force_gl_renderer=pretend MESA_LOADER_DRIVER_OVERRIDE=kms_swrast "$@" \
        >>/tmp/desktop.log 2>&1 &
    echo $! >>/tmp/started
}

await() {
    for _ in {1..240}; do
        [[ ! -e $1 ]] || return 0
        sleep 0.25
    done
    echo "$1 did not appear"
    tail -n 20 /tmp/desktop.log
    return 1
}

# For this job and the later ones.
set_session() {
    export "${@?}"
    echo export "$@" >>/tmp/session
}

start_bus() {
    start dbus-daemon --session --nofork --address=unix:path=/run/user/bus
    await /run/user/bus
    set_session DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/bus
}

# A compositor gives no sign when it has finished starting. The guest's idle time costs nothing.
await_compositor() {
    await /run/user/wayland-1
    set_session WAYLAND_DISPLAY=wayland-1 DISPLAY=:0
    sleep 10
}

# A compositor compiles its shaders for the first window of each kind. After such a slow frame,
# Mutter runs at half the rate for a second, with or without the layer.
warm_up() {
    timeout 60 painter window=wayland frames=20 >/dev/null
    timeout 60 painter window=wayland full frames=20 >/dev/null
    timeout 60 painter window=x11 full frames=60 >/dev/null
    sleep 1
}

open_weston() {
    printf '%s\n' '[core]' require-input=false idle-time=0 \
        '[shell]' panel-position=none startup-animation=none >/tmp/weston.ini
    start weston -B drm --renderer=gl -c /tmp/weston.ini -S wayland-1 --xwayland
    await_compositor
    warm_up
}

open_sway() {
    printf '%s\n' 'xwayland force' 'default_floating_border pixel 2' 'for_window [all] floating enable' \
        'output * allow_tearing yes' >/tmp/sway.conf
    start WLR_LIBINPUT_NO_DEVICES=1 WLR_RENDERER_ALLOW_SOFTWARE=1 sway -c /tmp/sway.conf
    await_compositor
    warm_up
}

open_kwin() {
    start_bus
    set_session XDG_CURRENT_DESKTOP=KDE
    start kwin_wayland --drm --xwayland --socket wayland-1 --no-lockscreen --no-global-shortcuts \
        --no-kactivities
    await_compositor
    warm_up
}

start_mutter() {
    start_bus
    set_session XDG_CURRENT_DESKTOP=GNOME
    start python3 /opt/guest/logind.py
    await /run/user/logind
    start XDG_SESSION_ID=only DBUS_SYSTEM_BUS_ADDRESS="$DBUS_SESSION_BUS_ADDRESS" \
        GSETTINGS_BACKEND=memory GSK_RENDERER=cairo GDK_DISABLE=gl,vulkan GTK_A11Y=none \
        MUTTER_DEBUG_DISABLE_ANIMATIONS=1 mutter --wayland --wayland-display wayland-1 "$@"
    await_compositor
    set_session XAUTHORITY="$(echo /run/user/.mutter-Xwaylandauth.*)"
}

open_mutter() {
    start_mutter
    # Its first client starts Xwayland, and the program that draws the windows' frames.
    xdpyinfo >/dev/null
    sleep 10
    warm_up
}

open_virtual_mutter() {
    start_mutter --headless --virtual-monitor 320x240
}

open_gamescope() {
    start HARDWARE_PATHS=drm,wait gamescope --backend drm -W 320 -H 240 -- sh -c \
        'export -p | grep -E "DISPLAY|GAMESCOPE|XDG_(CURRENT|SESSION)" >/tmp/session.new
        mv /tmp/session.new /tmp/session
        exec sleep infinity'
    await /tmp/session
    # shellcheck source=/dev/null
    source /tmp/session
    timeout 60 painter window=x11 full frames=90 >/dev/null
}

open_xorg() {
    printf '%s\n' 'Section "Device"' 'Identifier "vkms"' 'Driver "modesetting"' \
        'Option "kmsdev" "/dev/dri/card0"' EndSection >/tmp/xorg.conf
    start /usr/lib/xorg/Xorg :0 -config /tmp/xorg.conf -noreset -nocursor -s 0 -dpms -extension GLX
    await /tmp/.X11-unix/X0
    set_session DISPLAY=:0
    xdpyinfo >/dev/null
}

open_picom() {
    open_xorg
    start picom --config /dev/null --backend xrender --vsync
    sleep 5
}

open_bare() {
    :
}

close_desktop() {
    local group
    touch /tmp/started
    for group in $(tac /tmp/started); do
        kill -TERM -- "-$group" && sleep 2
        kill -KILL -- "-$group" || true
    done
    sleep 1
    shopt -s dotglob
    rm -rf /tmp/{started,session,desktop.log} /tmp/.X*-lock /tmp/.X11-unix/* /run/user/*
}

# Runs a command while the kernel notes what is on the screen.
traced() {
    local tracing=/sys/kernel/tracing status=0
    : >$tracing/trace
    echo 1 >$tracing/tracing_on
    timeout -k 2 60 "$@" >/tmp/out/stdout || status=$?
    echo 0 >$tracing/tracing_on
    cat $tracing/trace >/tmp/out/trace
    # The window fades out before the next one opens.
    sleep 0.5
    return "$status"
}

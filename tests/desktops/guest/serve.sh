# The guest's life: it runs /host/job whenever a line comes on the second serial port, and answers
# with the job's status. What a job leaves in /tmp/out goes to /host/out.
# shellcheck shell=bash
export PATH=/usr/sbin:/usr/bin:/usr/games:/opt/build/tests/desktops:/opt/build/tools/presentscope
export HOME=/root XDG_RUNTIME_DIR=/run/user LANG=C.UTF-8

for entry in proc:/proc sysfs:/sys tmpfs:/run tmpfs:/tmp tmpfs:/dev/shm devpts:/dev/pts \
    tracefs:/sys/kernel/tracing; do
    mkdir -p "${entry#*:}"
    busybox mount -t "${entry%:*}" none "${entry#*:}"
done
mkdir -m 700 /run/user
mkdir -m 1777 /tmp/.X11-unix
ln -s /proc/self/fd /dev/fd
echo mono >/sys/kernel/tracing/trace_clock
echo 0 >/sys/kernel/tracing/tracing_on

# The stock rules hide vkms from Mutter.
: >/etc/udev/rules.d/61-mutter.rules
/usr/lib/systemd/systemd-udevd --daemon
udevadm trigger --subsystem-match drm --subsystem-match input --action add
udevadm settle
seatd -l error &

# An idle guest's clock races, so nothing that is timed may wait for the host's files.
cp -r /host/opt/. /opt/
exec {port}<>/dev/ttyS1
stty raw -echo <&"$port"
echo 0 >&"$port"
while read -r -u "$port"; do
    rm -rf /tmp/out
    mkdir /tmp/out
    BASH_ENV=/opt/guest/jobs.sh bash -ec "$(</host/job)" </dev/null >/tmp/out/said 2>&1 {port}>&-
    status=$?
    cp -r /tmp/out /host/
    echo "$status" >&"$port"
done

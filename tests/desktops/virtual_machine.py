"""The virtual machine, from the host's side."""
import contextlib
import os
import select
import shutil
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.launch import BUILD, ROOT

MACHINE = ROOT / ".deps/desktops"
COMMAND = BUILD / "tools/presentscope/presentscope"
BUILT = ("layer/libVkLayer_presentscope.so", "tools/presentscope/presentscope",
         "tests/desktops/painter", "tests/desktops/libhardware_paths.so")
# Of CPU time, which a guest that hangs uses too, and which the host's load does not stretch.
LONGEST_JOB_S = 300

# The guest's time is a count of its instructions, so the host's load does not show in it.
QEMU = """qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off -cpu Nehalem -m 2G,maxmem=8G
    -nodefaults -nic none -display none -no-reboot -serial file:console -serial stdio
    -kernel machine/vmlinuz -initrd machine/initrd
    -object memory-backend-file,id=root,mem-path=machine/root.img,size=3G,share=off
    -device virtio-pmem-pci,memdev=root -virtfs local,path=host,mount_tag=host,security_model=none
    -append""".split()
# QEMU translates a library anew for each address that it is loaded at, hence `norandmaps`.
KERNEL = ("console=ttyS0 quiet panic=-1 mitigations=off nokaslr norandmaps tsc=reliable nowatchdog "
          "cryptomgr.notests init_on_alloc=0 drm.vblankoffdelay=0 "
          "drm_kms_helper.fbdev_emulation=0")


@dataclass
class Guest:
    qemu: subprocess.Popen[bytes]
    folder: Path

    def cpu_time_s(self) -> float:
        fields = Path(f"/proc/{self.qemu.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def await_status(self) -> int:
        """Pauses the guest afterwards, because an idle one keeps a core busy."""
        assert self.qemu.stdout
        is_ready, limit_s = False, self.cpu_time_s() + LONGEST_JOB_S
        while not is_ready and self.cpu_time_s() < limit_s:
            is_ready = bool(select.select([self.qemu.stdout], [], [], 5)[0])
        line = self.qemu.stdout.readline() if is_ready else b""
        if not line:
            self.qemu.kill()
        assert line, f"the guest did not answer; see {self.folder / 'console'}"
        self.qemu.send_signal(signal.SIGSTOP)
        return int(line)

    def run(self, job: str, name: str) -> Path:
        """Runs lines of bash, and returns a folder with what they left in /tmp/out."""
        assert self.qemu.stdin
        (self.folder / "host/job").write_text(job)
        self.qemu.send_signal(signal.SIGCONT)
        self.qemu.stdin.write(b"\n")
        status = self.await_status()
        results = (self.folder / "host/out").rename(self.folder / name)
        assert status == 0, f"{job}\n{(results / 'said').read_text()}"
        return results


@contextlib.contextmanager
def booted(folder: Path) -> Iterator[Guest]:
    assert (MACHINE / "image.stamp").exists(), "run tools/setup desktops first"
    (folder / "machine").symlink_to(MACHINE)
    given = folder / "host/opt"
    shutil.copytree(Path(__file__).parent / "guest", given / "guest")
    shutil.copytree(BUILD / "share", given / "build/share")
    for name in BUILT:
        (given / "build" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / name, given / "build" / name)

    with subprocess.Popen([*QEMU, KERNEL], cwd=folder, bufsize=0, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as qemu:
        try:
            guest = Guest(qemu, folder)
            guest.await_status()
            yield guest
        finally:
            qemu.kill()

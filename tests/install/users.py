"""A user who installs presentscope, and the libraries that a distribution would give them."""
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.launch import ROOT
from real import programs
from real.programs import MAILBOX, only_log, vkcube

CUBE = vkcube(100, MAILBOX)
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
CARRIED = ["bin/presentscope", "share/doc/presentscope/docs/log.schema.json",
           "share/man/man1/presentscope.1",
           "share/bash-completion/completions/presentscope"]


class User:
    """An ordinary user (nobody, if we are root) with a new home whose path has a space."""

    def __init__(self, home):
        self.home = home
        self.logs = home / ".local/state/presentscope"
        self.headless = home / "tools/headless"
        self.account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def run(self, *command, cwd=None, **variables):
        usual = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "TMPDIR": "/tmp",
                 "CFLAGS": "-O0 -g0"}
        usual |= {name: "" for name in os.environ if name.startswith("XDG_")}
        return programs.run([*command], usual | variables, 400, cwd=cwd or self.home,
                            **self.account)

    def own(self, path):
        if self.account:
            subprocess.run(["chown", "-R", "nobody:", path], check=True)

    def add_headers(self, checkout):
        """Saves tools/setup its download."""
        for folder in [*ROOT.glob(".deps/vulkan*"), *ROOT.glob(".deps/cJSON-*"),
                       *ROOT.glob(".deps/yyjson-*")]:
            shutil.copytree(folder, checkout / ".deps" / folder.name, symlinks=True)
            self.own(checkout / ".deps")

    def clone(self, name="my checkout", has_pinned_sources=True):
        self.run("git", "clone", (self.home / "origin").as_uri(), name)
        if has_pinned_sources:
            self.add_headers(self.home / name)
        return self.home / name

    def measure(self, *command, **variables):
        shutil.rmtree(self.logs, ignore_errors=True)
        output = self.run(self.headless, *command, **variables)
        log = only_log(self.logs)
        assert len(log.frames) == 100
        assert log.swapchains[0]["source"] == "wayland"
        return output


def new_user(prefix="presentscope home "):
    """For a fixture. The user's home holds a repository, `origin`, of the working tree."""
    listing = subprocess.run(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT,
                             capture_output=True, text=True)
    if listing.returncode != 0:
        programs.unavailable("needs a git checkout")
    # Not under pytest's folder, which other users cannot enter.
    with tempfile.TemporaryDirectory(prefix=prefix, dir="/tmp") as home:
        user = User(Path(home))
        for name in filter(lambda name: (ROOT / name).is_file(), listing.stdout.split("\0")):
            (user.home / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, user.home / "origin" / name)
        user.headless.parent.mkdir()
        for name in ("headless", "common.sh"):
            shutil.copy(ROOT / "tools" / name, user.headless.parent)
        user.own(home)
        for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
            user.run(*GIT, *step, cwd=user.home / "origin")
        yield user


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def check_contents(prefix):
    installed = {name.removesuffix(".gz") for name in files(prefix)}
    assert set(CARRIED) <= installed
    libraries = [Path(name).name for name in installed if ".so" in name]
    assert libraries == ["libVkLayer_presentscope.so"]


def add_system_libraries(user):
    """Shared JSON libraries and new Vulkan headers, which Debian 12 lacks, as packages have them.

    Returns the variables that lead to them.
    """
    usr = user.home / "system"
    [headers] = ROOT.glob(".deps/vulkan-sdk-*")
    [cjson] = ROOT.glob(".deps/cJSON-*/cJSON.c")
    [yyjson] = ROOT.glob(".deps/yyjson-*/src/yyjson.c")
    shutil.copytree(headers, usr)
    (usr / "lib").mkdir()
    for name, source in {"cjson": cjson, "yyjson": yyjson}.items():
        shutil.copy(source.with_suffix(".h"), usr / "include")
        subprocess.run(["gcc", "-shared", "-fPIC", source, f"-Wl,-soname,lib{name}.so",
                        "-o", usr / f"lib/lib{name}.so"], check=True)
    for name, version in {"libcjson": "1.7.18", "yyjson": "0.10.0", "vulkan": "1.4.341"}.items():
        (usr / f"lib/{name}.pc").write_text(
            f"includedir={usr}/include\nName: {name}\nDescription:\nVersion: {version}\n"
            f"Cflags: -I${{includedir}}\nLibs: -L{usr}/lib -l{name.removeprefix('lib')}\n")
    user.own(usr)
    return {name: str(usr / "lib")
            for name in ("PKG_CONFIG_PATH", "PKG_CONFIG_PATH_FOR_BUILD", "LD_LIBRARY_PATH")}

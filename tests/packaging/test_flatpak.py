"""The extension under the real flatpak and flatpak-builder, in a private installation.

Debian 11 stands in for freedesktop-sdk's runtime, and declares the same extension point.
"""
import shutil

import pytest

from harness.launch import ROOT
from real.programs import only_log, run
from real.x_servers import XVFB, x_server

pytestmark = pytest.mark.timeout(900)
EXTENSION = "org.freedesktop.Platform.VulkanLayer.presentscope"
BRANCH = "25.08"
APP = "org.example.Cube"
RUNTIMES = f"""runtime=org.freedesktop.Platform/x86_64/{BRANCH}
sdk=org.freedesktop.Sdk/x86_64/{BRANCH}
"""
EXTENSION_POINT = f"""[Extension org.freedesktop.Platform.VulkanLayer]
version={BRANCH}
directory=lib/extensions/vulkan
subdirectories=true
no-autodownload=true
merge-dirs=share/vulkan/implicit_layer.d;share/vulkan/explicit_layer.d;
"""
# That runtime's loader searches the merged folder and chooses by library_arch. Debian 11's does
# neither, so it is handed the one merged manifest.
LAUNCHER = """rm -rf /tmp/vulkan
mkdir -p /tmp/vulkan/implicit_layer.d
ln -s "/usr/lib/extensions/vulkan/share/vulkan/implicit_layer.d/presentscope.$1.json" \\
    /tmp/vulkan/implicit_layer.d
XDG_DATA_DIRS=/tmp:/usr/share exec "$0" --c 20"""
FAMILIES = {"vkcube": "x86_64", "vkcube32": "x86"}
# One private bus stands for both, so that nothing reaches the desktop's.
PRIVATE_BUS = ["dbus-run-session", "--", "sh", "-c",
               'DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS exec "$@"', "sh"]


class Installation:
    def __init__(self, home):
        self.home = home
        self.logs = home / ".var/app" / APP / ".local/state/presentscope"
        (home / "run").mkdir(mode=0o700)

    def run(self, *command):
        variables = {f"XDG_{name}_HOME": "" for name in ("DATA", "CONFIG", "CACHE", "STATE")}
        variables |= {"HOME": str(self.home), "XDG_RUNTIME_DIR": str(self.home / "run"),
                      "FLATPAK_SYSTEM_DIR": str(self.home / "system"),
                      "FLATPAK_SYSTEM_CACHE_DIR": str(self.home / "cache")}
        return run([*PRIVATE_BUS, *command], variables, 600, cwd=self.home)

    def install(self, folder, metadata, name, *export_options):
        (folder / "metadata").write_text(metadata)
        self.run("flatpak", "build-export", *export_options, "repo", folder, BRANCH)
        self.run("flatpak", "install", "--user", "--noninteractive", "--no-deps", "--no-related",
                 self.home / "repo", name)

    def run_cube(self, cube, *options):
        shutil.rmtree(self.logs, ignore_errors=True)
        with x_server(XVFB) as display:
            self.run("env", f"DISPLAY={display}", "flatpak", "run", "--no-a11y-bus",
                     "--unset-env=VK_ICD_FILENAMES", *options, "--command=bash", APP, "-ec",
                     LAUNCHER, cube, FAMILIES[cube])

    def check_measures(self):
        self.run_cube("vkcube")
        assert not self.logs.exists()
        for cube in FAMILIES:
            self.run_cube(cube, "--env=PRESENTSCOPE=1")
            assert len(only_log(self.logs).frames) == 20

    def check_measures_nothing(self):
        self.run_cube("vkcube", "--env=PRESENTSCOPE=1")
        assert not self.logs.exists()


@pytest.fixture(scope="module")
def flatpak(debian_11, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("home"))
    (debian_11 / "lib/extensions/vulkan").mkdir(parents=True)
    for name in ("org.freedesktop.Platform", "org.freedesktop.Sdk"):
        metadata = f"[Runtime]\nname={name}\n{RUNTIMES}{EXTENSION_POINT}"
        installation.install(debian_11.parent, metadata, name, "--runtime", "--files=files")
    app = installation.home / "app"
    for name in ("files", "export"):
        (app / name).mkdir(parents=True)
    installation.install(app, f"[Application]\nname={APP}\n{RUNTIMES}"
                         "[Context]\nsockets=x11;\nshared=ipc;\nfeatures=multiarch;\n", APP)
    yield installation
    shutil.rmtree(installation.home)


def test_the_manifest_builds_an_extension(archive, flatpak):
    flatpak.run("flatpak-builder", "--user", "--install", "--disable-rofiles-fuse", "extension",
                ROOT / "packaging" / f"{EXTENSION}.yml")
    flatpak.check_measures()
    output = flatpak.run("flatpak", "run",
                         "--command=/usr/lib/extensions/vulkan/presentscope/bin/presentscope", APP,
                         "summary")
    assert "20 frames" in output
    flatpak.run("flatpak", "uninstall", "--user", "--noninteractive", EXTENSION)
    flatpak.check_measures_nothing()


def test_the_installer_adds_it_without_an_sdk(archive, flatpak):
    output = flatpak.run(archive / "install", "--flatpak", BRANCH)
    flatpak.check_measures()
    flatpak.run(output.split("to remove it, run ")[1].strip())
    flatpak.check_measures_nothing()

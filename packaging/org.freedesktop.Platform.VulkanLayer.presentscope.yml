# Wraps the tree that tools/archive builds, so it needs no 32-bit toolchain. An extension serves
# the runtime branch that it names: change both numbers for another.
id: org.freedesktop.Platform.VulkanLayer.presentscope
branch: '25.08'
runtime: org.freedesktop.Platform
runtime-version: '25.08'
sdk: org.freedesktop.Sdk
build-extension: true
separate-locales: false
appstream-compose: false
build-options:
  no-debuginfo: true
cleanup:
  - /share/presentscope # the uninstaller, whose job is Flatpak's here
modules:
  - name: presentscope
    only-arches: [x86_64]
    buildsystem: simple
    build-commands:
      - ./install "$FLATPAK_DEST"
    sources:
      - type: dir
        path: ../build-archive/presentscope

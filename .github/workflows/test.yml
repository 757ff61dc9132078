name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests make namespaces, trace processes and run browsers.
      options: --privileged --init --shm-size 2g
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git bzip2
      - uses: actions/checkout@v4
      # The tests' validation layer and Firefox's driver come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: tools/test

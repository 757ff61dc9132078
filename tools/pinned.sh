# Sourced by tools/setup: the pinned sources that the build reads from .deps/.
# shellcheck shell=bash disable=SC2154

# pinned WRAP KEY: each version and checksum stands once, in Meson's wrap.
pinned() {
    sed -n "s/^$2 = //p" "$root/subprojects/$1.wrap"
}

# provide_source WRAP ARCHIVE SHA256
# Unpacks, from Debian's archive, the release that the wrap names. Without it, Meson takes the wrap.
provide_source() {
    local name
    name=$(pinned "$1" directory)
    [[ ! -d $deps/$name && $ID == debian ]] || return 0
    say "unpacking $name from Debian's archive into .deps"
    [[ $(debian_mirror) ]] || update_package_lists
    quietly /usr/lib/apt/apt-helper -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" \
        download-file "$(debian_mirror)pool/main/${1:0:1}/$1/$2" "$scratch/$2" "SHA256:$3" || return 0
    mkdir -p "$scratch/$name" "$deps"
    tar -xf "$scratch/$2" -C "$scratch/$name" --strip-components=1 --no-same-owner
    mv "$scratch/$name" "$deps/"
}

provide_json_libraries() {
    provide_source cjson "$(pinned cjson source_filename)" "$(pinned cjson source_hash)"
    # Debian leaves some files out of this release, so its archive has a checksum of its own.
    provide_source yyjson "yyjson_$(pinned yyjson revision)+ds.orig.tar.xz" \
        ae6fde69a193e10afab426ef13f113d6903446405f9db9ee98bfb572bd6c961a
    [[ -d $deps/$(pinned yyjson directory) ]] || install_missing git ca-certificates
}

provide_vulkan_headers() {
    if grep -qs VK_EXT_present_timing /usr/include/vulkan/vulkan_core.h; then
        install_missing vulkan-utility-libraries-dev
    elif [[ $ID == debian ]]; then
        [[ -d $deps/vulkan ]] || unpack "$deps/vulkan" forky "$(dpkg --print-architecture)" \
            download libvulkan-dev vulkan-utility-libraries-dev
    else
        install_missing git ca-certificates # for Meson's wraps
    fi
}

# Run `rpmbuild -tb` on the archive that `meson dist` makes.
Name:           presentscope
Version:        1.0.0
Release:        1%{?dist}
Summary:        Measure when Vulkan frames reach the screen
License:        MIT
Source:         %{name}-%{version}.tar.xz

BuildRequires:  gcc
BuildRequires:  glslang
BuildRequires:  libcsv-devel
BuildRequires:  meson >= 1.0.0
BuildRequires:  python3
BuildRequires:  vulkan-headers >= 1.4.335
BuildRequires:  pkgconfig(inputproto)
BuildRequires:  pkgconfig(kbproto)
BuildRequires:  pkgconfig(libcjson) >= 1.7.15
BuildRequires:  pkgconfig(libdrm)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(vulkan)
BuildRequires:  pkgconfig(wayland-client)
BuildRequires:  pkgconfig(wayland-protocols) >= 1.22
BuildRequires:  pkgconfig(wayland-scanner)
BuildRequires:  pkgconfig(xcb)
BuildRequires:  pkgconfig(xcb-present)
BuildRequires:  pkgconfig(xcb-randr)
BuildRequires:  pkgconfig(xkbcommon)
BuildRequires:  pkgconfig(xkbcommon-x11)
BuildRequires:  pkgconfig(yyjson) >= 0.10.0
BuildRequires:  pkgconfig(zlib)

Requires:       %{name}-layer%{?_isa} = %{version}-%{release}
# These are loaded at run time.
Recommends:     elfutils-libs%{?_isa}
Recommends:     vulkan-loader%{?_isa}
Suggests:       elfutils-debuginfod-client%{?_isa}

%description
Runs an unmodified Vulkan program under the presentscope layer, and turns the
layer's logs into summaries, reports, comparisons and exports.

%package layer
Summary:        Vulkan layer that logs when frames reach the screen
License:        MIT AND Bitstream-Vera
Recommends:     libxkbcommon%{?_isa}
Recommends:     libxkbcommon-x11%{?_isa}

%description layer
An implicit layer, idle unless PRESENTSCOPE=1 is set, that logs each frame's
way from the present call to the display. 32-bit apps need the i686 package.

%prep
%autosetup

%build
# report_ranges would need cJSON's source and Clang's runtime for WebAssembly.
%meson -Doptimization=2 -Dtests=false -Dreport_ranges=disabled
%meson_build

%install
%meson_install

%files
%doc %{_datadir}/doc/%{name}
%{_bindir}/presentscope
%{_datadir}/bash-completion/completions/presentscope
%{_mandir}/man1/presentscope.1*

%files layer
%license LICENSE layer/hud/LICENSE.DejaVu
%{_libdir}/libVkLayer_presentscope.so
%{_datadir}/vulkan/explicit_layer.d/presentscope-by-name.*.json
%{_datadir}/vulkan/implicit_layer.d/presentscope.*.json

# shellcheck shell=bash disable=SC2154  # ./setup sets $root
# Installs what is missing: distribution packages, OpenVINO, weights and the test tools.

build_packages=(
    build-essential autoconf automake pkg-config ca-certificates curl python3-pip python3-yaml
    unzip check
    libcjson-dev libcsv-dev libcurl4-openssl-dev libdlib-data libdlib-dev libexif-dev
    libglib2.0-dev libjpeg-dev liblapacke-dev libmicrohttpd-dev libtiff-dev
    libopenblas-pthread-dev libpq-dev libsodium-dev libsqlite3-dev libsystemd-dev
    libdeflate-dev libpng-dev libseccomp-dev libvips-dev
)
test_packages=(clang clang-tidy git jq lld openssl postgresql python3-numpy python3-pil
    python3-venv qemu-user shellcheck)
[ "$(uname -m)" = aarch64 ] || test_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
deps=$root/.deps
openvino_version=2026.5.1 # the first that reads SFace's 8-bit file

say() {
    printf '\n==> %s\n' "$*"
}

die() {
    echo "setup: $*" >&2
    exit 1
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

apt_get() {
    local sudo=()
    if [ "$EUID" != 0 ]; then
        command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get $*"
        sudo=(sudo)
    fi
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

# One unreachable repository should not stop an installation that the others can serve.
update_package_lists() {
    [ -n "${lists_updated:-}" ] || apt_get update || true
    lists_updated=yes
}

is_offered() {
    [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

install_packages() {
    local package missing=()
    for package; do is_installed "$package" || missing+=("$package"); done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    update_package_lists
    apt_get install --yes --no-install-recommends "${missing[@]}" || die "apt-get failed"
}

# Installs the first of these packages that this release has; fails if it has none.
install_one_of() {
    local package
    for package; do is_installed "$package" && return; done
    update_package_lists
    for package; do is_offered "$package" && install_packages "$package" && return; done
    return 1
}

# The makers' wheel holds the C library. Nothing else is taken from it, and none of its Python runs.
unpack_openvino() {
    local platform checksum work=$deps/openvino.partial
    case $(uname -m) in
    x86_64) platform=manylinux_2_28_x86_64 checksum=edbdf0c106b3bd6c303efb890994cb3c9e5d603c0b694aa4b5e18f7205ac99e6 ;;
    aarch64) platform=manylinux_2_35_aarch64 checksum=089ae7a6e2a0b934056e2ac89f447b667e07a328e9ba72a7671425794bbc9b4e ;;
    *) return 1 ;;
    esac
    rm -rf "$work"
    /usr/bin/python3 -m pip download --quiet --disable-pip-version-check --no-deps --dest "$work" \
        --only-binary :all: --python-version 3.11 --platform "$platform" --require-hashes \
        --requirement <(echo "openvino==$openvino_version --hash=sha256:$checksum") || return
    unzip -q -DD -d "$work" "$work"/*.whl 'openvino/include/openvino/c/*' '*.dist-info/licenses/*' \
        'openvino/libs/lib'{openvino.so,openvino_c.so,'openvino_*_cpu_plugin',tbb.so,tbbmalloc.so,tbbbind,hwloc}'*' \
        'openvino/libs/libopenvino_'{ir,onnx}'_frontend*' &&
        mv "$work/openvino/libs" "$work/openvino/lib" &&
        mv "$work"/*.dist-info/licenses "$work/openvino" &&
        (cd "$work/openvino/lib" && ln -s libopenvino_c.so.* libopenvino_c.so) &&
        rm -rf "$deps/openvino" && mv "$work/openvino" "$deps/openvino" && rm -r "$work"
}

# Sets $openvino to the option that tells configure where it is.
install_openvino() {
    local digits=${openvino_version//./}
    openvino=--with-openvino=$deps/openvino
    [ ! -e "$deps/openvino/lib/libopenvino_c.so.${digits#20}" ] || return 0
    say "Installing OpenVINO into .deps/openvino"
    unpack_openvino && return
    say "OpenVINO could not be installed. Building without it."
    openvino=--without-openvino
}

# A package or a test run without the networks would pass for the whole product.
require_openvino() {
    [ "$openvino" != --without-openvino ] || die "this needs OpenVINO, which could not be installed"
}

libheif_is_at_least() {
    dpkg --compare-versions "$(dpkg-query --show --showformat '${Version}' libheif-dev)" ge "$1"
}

# HEIC photos from iOS 18 need libheif 1.18. Debian 12 has one in its backports, which apt takes
# only when it is told to.
install_newer_libheif() {
    local newest
    ! libheif_is_at_least 1.18 || return 0
    newest=$(apt-cache madison libheif-dev | awk '/Packages$/ && !found++ { print $3 }')
    if dpkg --compare-versions "$newest" ge 1.18; then
        say "Installing libheif $newest"
        apt_get install --yes --no-install-recommends \
            {libheif-dev,libheif1,libheif-plugin-libde265,libheif-plugin-dav1d}="$newest" && return
    fi
    say "This libheif cannot read HEIC photos from iOS 18 or later; see docs/installation.md."
}

install_build_tools() {
    command -v apt-get >/dev/null ||
        die "this script needs Debian or Ubuntu; elsewhere, see docs/installation.md"
    install_packages "${build_packages[@]}"
    install_one_of libturbojpeg0-dev libturbojpeg-dev || die "no package has libturbojpeg"
    install_newer_libheif
    # From version 1.16, libheif keeps its HEIC and AVIF codecs in packages of their own.
    if libheif_is_at_least 1.16; then
        install_packages libheif-plugin-libde265 libheif-plugin-dav1d
    fi
    install_openvino
}

# Succeeds if the networks can run. A folder that the user names is taken as it is.
get_weights() {
    [ "$openvino" != --without-openvino ] || return
    [ -n "${CROSSFACE_WEIGHTS:-}" ] ||
        "$root/scripts/crossface-get-weights" "${XDG_DATA_HOME:-$HOME/.local/share}/crossface/weights"
}

install_python_tools() {
    local wanted=$root/tests/requirements.txt installed=$deps/python/requirements.txt
    cmp -s "$wanted" "$installed" && return
    say "Installing the Python test tools into .deps/python"
    /usr/bin/python3 -m venv --system-site-packages "$deps/python"
    "$deps/python/bin/pip" install --quiet --disable-pip-version-check --no-warn-conflicts \
        --requirement "$wanted"
    cp "$wanted" "$installed"
}

# Apart from the other tools, since it needs an old urllib3.
install_compreface_sdk() {
    [ -d "$deps/compreface/compreface" ] ||
        "$deps/python/bin/pip" install --quiet --disable-pip-version-check --no-warn-conflicts \
            --target "$deps/compreface" compreface-sdk==0.6.0 'urllib3<2'
}

install_test_tools() {
    install_packages "${test_packages[@]}"
    # Older releases keep libFuzzer inside clang's own packages.
    install_one_of libclang-rt-dev "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev" || true
    install_python_tools
    install_compreface_sdk
    # Ubuntu packages Chromium only as a snap, so there Playwright brings its own.
    install_one_of chromium || "$deps/python/bin/playwright" install --with-deps chromium
}

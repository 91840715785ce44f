# shellcheck shell=bash disable=SC2154  # ./setup sets $root
# Installs what is missing: distribution packages, ONNX Runtime, weights and the test tools.

build_packages=(
    build-essential autoconf automake pkg-config ca-certificates curl python3-yaml check
    libcjson-dev libcsv-dev libcurl4-openssl-dev libdlib-data libdlib-dev libexif-dev
    libglib2.0-dev libjpeg-dev liblapacke-dev libmicrohttpd-dev libleptonica-dev libtiff-dev
    libopenblas-pthread-dev libpq-dev libsodium-dev libsqlite3-dev libsystemd-dev
    libgif-dev libpng-dev libstb-dev libwebp-dev
)
test_packages=(clang git jq openssl postgresql python3-numpy python3-pil python3-venv qemu-user
    shellcheck)
deps=$root/.deps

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

onnxruntime_from_microsoft() {
    local version=1.22.0 platform checksum
    case $(uname -m) in
    x86_64) platform=x64 checksum=8344d55f93d5bc5021ce342db50f62079daf39aaafb5d311a451846228be49b3 ;;
    aarch64) platform=aarch64 checksum=bb76395092d150b52c7092dc6b8f2fe4d80f0f3bf0416d2f269193e347e24702 ;;
    *) return 1 ;;
    esac
    local name=onnxruntime-linux-$platform-$version
    "$root/scripts/crossface-get-weights" "$deps" "$checksum" \
        "https://github.com/microsoft/onnxruntime/releases/download/v$version/$name.tgz" &&
        tar -C "$deps" --no-same-owner -xzf "$deps/$name.tgz" && rm "$deps/$name.tgz" &&
        mv "$deps/$name" "$deps/onnxruntime"
}

onnxruntime_from_conda_forge() {
    command -v micromamba >/dev/null &&
        micromamba create --quiet --yes --prefix "$deps/onnxruntime" --channel conda-forge \
            'onnxruntime-cpp=*=*cpu*'
}

# Sets $onnxruntime to the option that tells configure where it is.
install_onnxruntime() {
    onnxruntime=--with-onnxruntime=$deps/onnxruntime
    [ ! -e "$deps/onnxruntime/lib/libonnxruntime.so" ] || return 0
    rm -rf "$deps/onnxruntime"
    if install_one_of libonnxruntime-dev; then
        onnxruntime=--with-onnxruntime
    elif ! onnxruntime_from_microsoft && ! onnxruntime_from_conda_forge; then
        say "ONNX Runtime could not be installed. Building without it."
        onnxruntime=--without-onnxruntime
    fi
}

install_build_tools() {
    command -v apt-get >/dev/null ||
        die "this script needs Debian or Ubuntu; elsewhere, see docs/installation.md"
    install_packages "${build_packages[@]}"
    install_one_of libturbojpeg0-dev libturbojpeg-dev || die "no package has libturbojpeg"
    install_onnxruntime
}

# Succeeds if the networks can run. A folder that the user names is taken as it is.
get_weights() {
    [ "$onnxruntime" != --without-onnxruntime ] || return
    [ -n "${CROSSFACE_WEIGHTS:-}" ] ||
        "$root/scripts/crossface-get-weights" "${XDG_DATA_HOME:-$HOME/.local/share}/crossface/weights"
}

install_python_tools() {
    local wanted=$root/tests/requirements.txt installed=$deps/python/requirements.txt
    cmp -s "$wanted" "$installed" && return
    say "Installing the Python test tools into .deps/python"
    /usr/bin/python3 -m venv --system-site-packages "$deps/python"
    "$deps/python/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
    cp "$wanted" "$installed"
}

install_test_tools() {
    install_packages "${test_packages[@]}"
    [ "$(uname -m)" = aarch64 ] || install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    # Older releases keep libFuzzer inside clang's own packages, and newer ones lack version 14.
    install_one_of libclang-rt-dev "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev" || true
    if install_one_of clang-format-14; then install_packages clang-tidy-14; fi
    install_python_tools
    # Ubuntu packages Chromium only as a snap, so there Playwright brings its own.
    install_one_of chromium || "$deps/python/bin/playwright" install --with-deps chromium
}

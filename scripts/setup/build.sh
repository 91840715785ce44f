# shellcheck shell=bash disable=SC2154  # ./setup and install.sh set $root, $deps and $openvino
# Configures and builds, doing again only what has changed.

launcher=() # a command under which configure and make run

# configure_in FOLDER OPTION...
configure_in() {
    local folder=$root/$1 options=${*:2}
    [ -f "$root/configure" ] || (cd "$root" && autoreconf --install 2>&1 | sed '/installing/d') || return
    [ -f "$folder/Makefile" ] && [ "$(cat "$folder/.options" 2>/dev/null)" = "$options" ] && return
    [ ! -f "$folder/Makefile" ] || make_in "$1" clean >/dev/null
    mkdir -p "$folder"
    (cd "$folder" && "${launcher[@]}" "$root/configure" --quiet "${@:2}") && echo "$options" >"$folder/.options"
}

# make_in FOLDER ARGUMENT...
# One job more than the cores fills the time that tests spend waiting.
make_in() {
    "${launcher[@]}" make --silent --keep-going --no-print-directory --jobs $(($(nproc) + 1)) -C "$root/$1" "${@:2}"
}

build_programs() {
    say "Building in build/"
    configure_in build "$openvino"
    make_in build
}

# From the source archive, so that debhelper leaves the checkout alone. `./setup test` has the tests.
build_package() {
    local folder=$root/build-package
    install_packages debhelper fakeroot
    configure_in build "$openvino"
    rm -rf "$folder"
    mkdir "$folder"
    make_in build distdir distdir="$folder/crossface"
    (cd "$folder/crossface" && OPENVINO=$deps/openvino \
        DEB_BUILD_OPTIONS="nocheck noautodbgsym terse" dpkg-buildpackage --build=binary --no-sign)
    rm -rf "$folder/crossface"
    say "Install it with: sudo apt-get install $(echo "$folder"/crossface_*.deb)"
}

# shellcheck shell=bash disable=SC2154  # ./setup and install.sh set $root and $onnxruntime
# Configures and builds, doing again only what has changed.

# configure_in FOLDER OPTION...
configure_in() {
    local folder=$root/$1 options=${*:2}
    [ -f "$root/configure" ] || (cd "$root" && autoreconf --install 2>&1 | sed '/installing/d') || return
    [ -f "$folder/Makefile" ] && [ "$(cat "$folder/.options" 2>/dev/null)" = "$options" ] && return
    [ ! -f "$folder/Makefile" ] || make_in "$1" clean >/dev/null
    mkdir -p "$folder"
    (cd "$folder" && "$root/configure" --quiet "${@:2}") && echo "$options" >"$folder/.options"
}

# make_in FOLDER ARGUMENT...
make_in() {
    make --silent --no-print-directory --jobs "$(nproc)" -C "$root/$1" "${@:2}"
}

build_programs() {
    say "Building in build/"
    configure_in build "$onnxruntime"
    make_in build
}

# shellcheck shell=bash disable=SC2154  # ./setup sets $root
# Starts the daemon on var/crossface.db, and shows how to use it.

serve() {
    mkdir -p "$root/var"
    get_weights || [ -e "$root/var/crossface.db" ] || set -- --model basic "$@"
    exec "$root/build/crossfaced" --db "$root/var/crossface.db" "$@"
}

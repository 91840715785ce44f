#!/bin/bash
# A PostgreSQL server for tests, from the distribution's package, on loopback in a temporary folder.
#
#   postgres.sh serve                prints "FOLDER URL", and runs until its input is closed; the
#                                    URL ends with a slash, and "postgres" is a database there
#   postgres.sh crash|start FOLDER   stops that server without warning, or starts it again
set -euo pipefail

programs=$(find /usr/lib/postgresql -name pg_ctl -printf '%h\n' 2>/dev/null | sort -V | tail -n 1) || true
if [[ -z $programs ]]; then
    echo "PostgreSQL is not installed" >&2
    exit 77
fi

# PostgreSQL refuses to run as root.
as_owner() {
    if ((EUID == 0)); then
        setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
    else
        "$@"
    fi
}

control() {
    as_owner "$programs/pg_ctl" --silent --wait --pgdata "$folder/data" --log "$folder/log" "$@" \
        </dev/null >&2
}

clean_up() {
    control stop --mode immediate 2>/dev/null || true
    rm -rf "$folder"
}

serve() {
    # Not under TMPDIR, which the server's user may be unable to reach.
    folder=$(mktemp -d /tmp/crossface-postgres-XXXXXX)
    trap clean_up EXIT
    local password=secret-$RANDOM$RANDOM$RANDOM port
    echo "$password" >"$folder/password"
    ((EUID != 0)) || chown -R nobody "$folder"
    as_owner "$programs/initdb" --no-sync --auth md5 --username crossface --encoding UTF8 \
        --locale C --pwfile "$folder/password" "$folder/data" >/dev/null
    printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" \
        "fsync = ${TEST_POSTGRES_FSYNC:-off}" >>"$folder/data/postgresql.conf"
    # Below the ports that the kernel hands out, so that none takes it during a restart.
    for _ in 1 2 3 4 5; do
        port=$((20000 + RANDOM % 12000))
        echo "port = $port" >>"$folder/data/postgresql.conf"
        if control start; then
            echo "$folder postgresql://crossface:$password@127.0.0.1:$port/"
            read -r _ || true
            return
        fi
    done
    cat "$folder/log" >&2
    return 1
}

cd /
folder=${2-}
case $1 in
serve) serve ;;
crash) control stop --mode immediate ;;
start) control start ;;
*) exit 2 ;;
esac

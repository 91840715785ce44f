# shellcheck shell=bash disable=SC2154  # ./setup sets $root
# Starts the daemon, by default on var/crossface.db, and shows how to use it.

crossfaced=$root/build/crossfaced
faces=$root/var/faces

setting() {
    sed -n "s/^$1 = //p" <<<"$settings"
}

show_examples() {
    local key_file key=\$CROSSFACE_ADMIN_KEY
    key_file=$(realpath "$(setting key_file)")
    [ ! -f "$key_file" ] || key="\$(cat ${key_file@Q})"
    say "Crossface is running; Ctrl-C stops it. Try it on drawn faces, in another terminal:"
    cat <<END

cd ${faces@Q}
KEY=$key
curl -H "Authorization: Bearer \$KEY" -F image=@photo/subject-001/1.jpg -F subject=subject-001 -F gallery=demo $1/enroll
curl -H "Authorization: Bearer \$KEY" -F image=@photo/subject-002/1.jpg -F subject=subject-002 -F gallery=demo $1/enroll
curl -H "Authorization: Bearer \$KEY" -F image=@sketch/subject-001/1.jpg -F modality=sketch -F gallery=demo $1/identify

The console is at $1/ and asks for the same key. Look at the order of the
candidates: thresholds are made for real faces, and drawn ones are more alike.
END
}

explain_basic_model() {
    say "This database uses the BASIC model, which needs no network weights."
    cat <<END
It matches photos and sketches less well than the full model, and near-infrared poorly. It finds
faces with dlib, whose author excludes commercial use of the 68-point landmark file; his CC0 file
shape_predictor_5_face_landmarks.dat is used instead if it is in the weights folder.

For the full model, start ./setup run where it can download OpenVINO and the weights (or name
a folder of weights in CROSSFACE_WEIGHTS). Then this carries everyone enrolled over to it:

    curl -H "Authorization: Bearer \$KEY" -X PUT '$1/model?name=built-in'

END
}

# Passes the daemon's log on, and speaks up once it is ready.
follow_log() {
    local line is_basic=
    trap '' INT # the daemon still logs while it drains
    while IFS= read -r line; do
        printf '%s\n' "$line" >&2
        case $line in
        *" templates of model "*" (basic)") is_basic=yes ;;
        *" listening on http"*)
            show_examples "${line##* }"
            [ -z "$is_basic" ] || explain_basic_model "${line##* }"
            ;;
        esac
    done
}

# A database keeps the model that it has, so the choice is made only for a new one.
is_model_open() {
    [ -z "$(setting model)" ] && [ ! -e "$(setting db)" ] && [ "$(setting db)" != "(a URL)" ]
}

serve() {
    mkdir -p "$root/var"
    "$crossfaced" "$@" --show-config &>/dev/null || set -- --db "$root/var/crossface.db" "$@"
    settings=$("$crossfaced" "$@" --show-config)
    if ! get_weights && is_model_open; then
        say "The networks are not available, so the new database gets the basic model."
        set -- "$@" --model basic
    fi
    [ -f "$faces/probe.csv" ] || "$root/build/crossface" synth "$faces" >/dev/null
    exec "$crossfaced" "$@" 2> >(follow_log)
}

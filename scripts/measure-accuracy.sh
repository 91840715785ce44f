#!/usr/bin/env bash
# Prints the table of docs/accuracy.md. The argument is a folder with cuhk-original, fs2k and
# rap3df, each of which holds train.csv, gallery.csv and probe.csv.
set -euo pipefail

data=$(realpath "${1:?usage: measure-accuracy.sh DATA}")
crossface=$(realpath "$(dirname "$0")/../build/crossface")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# The rows of a set's first ten training people, with absolute paths.
first_ten() {
    awk -F, -v folder="$data/$1" 'NR == 1 { print; next }
        !($2 in seen) { seen[$2] = ++people }
        seen[$2] <= 10 { print folder "/" $0 }' "$data/$1/train.csv"
}

evaluate() {
    "$crossface" eval "${@:2}" --gallery "$data/$1/gallery.csv" --probe "$data/$1/probe.csv" --json |
        jq -r --arg set "$1" 'def percent: if . then . * 1000 | round / 10 else "-" end;
            .results[] | [$set, .name, (.rank1, ."verified_at_0.001", .model_found,
                .model_false_alarms | percent)] | "| " + join(" | ") + " |"'
}

for set in cuhk-original fs2k rap3df; do
    first_ten "$set" >ten.csv
    "$crossface" train ten.csv -o "ten of $set" >/dev/null
    "$crossface" train "$data/$set/train.csv" -o "$set" >/dev/null
done
echo '| Test set | Model | Rank-1 | Verified | Found | Strangers matched |'
echo '|---|---|--:|--:|--:|--:|'
evaluate cuhk-original network basic built-in "ten of cuhk-original" cuhk-original fs2k
evaluate fs2k network basic built-in "ten of fs2k" fs2k cuhk-original
evaluate rap3df network basic built-in "ten of rap3df" rap3df

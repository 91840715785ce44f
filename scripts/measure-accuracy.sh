#!/usr/bin/env bash
# Prints the figures of docs/accuracy.md. The argument is a folder with fs2k-other, fs2k,
# cuhk-original and rap3df, each of which holds train.csv, gallery.csv and probe.csv, with
# cavi, which has no train.csv, and with lfw/extra.csv.
set -euo pipefail

data=$(realpath "${1:?usage: measure-accuracy.sh DATA}")
crossface=$(realpath "$(dirname "$0")/../build/crossface")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# evaluate SET NOTE ARGUMENT...
evaluate() {
    "$crossface" eval "${@:3}" --gallery "$data/$1/gallery.csv" --probe "$data/$1/probe.csv" --json |
        jq -r --arg set "$1" --arg note "$2" 'def percent: if . then . * 1000 | round / 10 else "-" end;
            .results[] | [$set, .name + $note, (.rank1, .rank10, .rank20, .rank50,
                ."verified_at_0.001" | percent)] | "| " + join(" | ") + " |"'
}

sets=(fs2k-other rap3df fs2k cuhk-original)
for set in "${sets[@]}"; do
    "$crossface" train "$data/$set/train.csv" -o "$set" >/dev/null
done
echo '| Test set | Model | Rank-1 | Rank-10 | Rank-20 | Rank-50 | Verified |'
echo '|---|---|--:|--:|--:|--:|--:|'
for set in "${sets[@]}"; do
    evaluate "$set" "" built-in "$set"
done
evaluate cavi "" built-in fs2k-other
for network in retail-0095 mobilefacenet sface; do
    for set in fs2k-other cavi rap3df; do
        evaluate "$set" " $network" network --network "$network"
    done
done
evaluate fs2k-other "" cuhk-original
evaluate rap3df ", among 1,000 more" built-in rap3df --distractors "$data/lfw/extra.csv"

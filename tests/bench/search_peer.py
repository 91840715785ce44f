"""Times the peers' top-10 search on one thread, as time_search.c times ours.

Usage: search_peer.py VECTORS QUERIES DIMENSION PEER...
Prints a line of JSON for each peer. It runs under Debian's Python and under the benchmark's own.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

TOP_K = 10
LEAST_ROUNDS, LEAST_SECONDS = 3, 0.3
SINGLE_QUERIES = 16  # a peer's time hardly depends on the query
Vectors = NDArray[np.float32]
Search = Callable[[Vectors], Any]


def blas(vectors: Vectors) -> Search:
    def best(scores: Vectors) -> Any:
        # A floor from a slice leaves few to sort, which is quicker than argpartition over all.
        floor = np.partition(scores[: max(TOP_K, len(scores) // 32)], -TOP_K)[-TOP_K]
        rows = np.flatnonzero(scores >= floor)
        return rows[np.argsort(-scores[rows])[:TOP_K]]

    def search(queries: Vectors) -> Any:
        products = [vectors @ queries[0]] if len(queries) == 1 else queries @ vectors.T
        return [best(scores) for scores in products]

    return search


def filled(index: Any, vectors: Vectors, **options: Any) -> Search:
    faiss.omp_set_num_threads(faiss.omp_get_max_threads() if index.is_trained else 1)
    index.train(vectors[:10_000])
    index.add(vectors)
    faiss.omp_set_num_threads(1)
    return lambda queries: index.search(queries, TOP_K, **options)[1]


def flat(vectors: Vectors) -> Search:
    # Recent releases use BLAS only for larger batches unless told, and BLAS is the quicker here.
    faiss.cvar.distance_compute_blas_threshold = 2 * 1
    return filled(faiss.IndexFlatIP(vectors.shape[1]), vectors)


def hnsw(vectors: Vectors) -> Search:
    index = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efSearch = 128
    return filled(index, vectors)


def fast_scan(vectors: Vectors) -> Search:
    width = vectors.shape[1]
    codes = faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT)
    index = faiss.IndexRefineFlat(codes)
    index.k_factor = 10
    return filled(index, vectors)


def seconds_a_call(search: Search, calls: list[Vectors]) -> float:
    rounds: list[float] = []
    while len(rounds) < LEAST_ROUNDS or sum(rounds) < LEAST_SECONDS:
        start = time.perf_counter()
        for queries in calls:
            search(queries)
        rounds.append(time.perf_counter() - start)
    return min(rounds) / len(calls)


def main() -> None:
    dimension = int(sys.argv[3])
    vectors, queries = (np.fromfile(path, np.float32).reshape(-1, dimension) for path in sys.argv[1:3])
    for name in sys.argv[4:]:
        search = {"blas": blas, "flat": flat, "hnsw": hnsw, "fast-scan": fast_scan}[name](vectors)
        single = seconds_a_call(search, [query[None] for query in queries[:SINGLE_QUERIES]])
        batch = seconds_a_call(search, [queries])
        found = np.ravel(search(queries)).tolist()
        print(json.dumps({"name": name, "single": single, "batch": batch, "found": found}))


if __name__ == "__main__":
    main()

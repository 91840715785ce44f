"""Times the peers' top-10 search on one thread, as time_search.c times ours.

Usage: search_peer.py VECTORS QUERIES DIMENSION
Each line of input names a peer and the number of queries to a call; the answer is a line of JSON.
It runs under the distribution's Python and under the benchmark's own.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

TOP_K = 10
LEAST_SECONDS = 0.1
SINGLE_QUERIES = 8  # an exact peer's time hardly depends on the query
Vectors = NDArray[np.float32]
Search = Callable[[Vectors], Any]


def best_rows(scores: Vectors) -> Any:
    # A floor from a slice leaves few to sort, which is quicker than argpartition over all.
    floor = np.partition(scores[: max(TOP_K, len(scores) // 32)], -TOP_K)[-TOP_K]
    rows = np.flatnonzero(scores >= floor)
    return rows[np.argsort(-scores[rows])[:TOP_K]]


def blas_search(vectors: Vectors, queries: Vectors) -> Any:
    products = [vectors @ queries[0]] if len(queries) == 1 else queries @ vectors.T
    return [best_rows(scores) for scores in products]


def faiss_search(index: Any, queries: Vectors) -> Any:
    # FAISS's own loop is the quicker for one query, and its BLAS path for a batch.
    faiss.cvar.distance_compute_blas_threshold = 2**30 if len(queries) == 1 else 1
    return index.search(queries, TOP_K)[1]


def approximate_index(name: str, vectors: Vectors) -> Any:
    width = vectors.shape[1]
    if name == "hnsw":
        index = faiss.IndexHNSWFlat(width, 32, faiss.METRIC_INNER_PRODUCT)
        index.hnsw.efSearch = 128
    else:
        index = faiss.index_factory(width, f"PQ{width // 2}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
        index.k_factor = 10
    faiss.omp_set_num_threads(os.cpu_count())
    index.train(vectors[:10_000])
    index.add(vectors)
    faiss.omp_set_num_threads(1)
    return index


def seconds_a_call(search: Search, calls: list[Vectors]) -> float:
    passes: list[float] = []
    while sum(passes) < LEAST_SECONDS:
        start = time.thread_time()
        for queries in calls:
            search(queries)
        passes.append(time.thread_time() - start)
    return min(passes) / len(calls)


def main() -> None:
    width = int(sys.argv[3])
    flat = faiss.IndexFlatIP(width)
    flat.add(np.memmap(sys.argv[1], np.float32, "r").reshape(-1, width))
    vectors = faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * width).reshape(-1, width)
    queries = np.fromfile(sys.argv[2], np.float32).reshape(-1, width)
    peers: dict[str, Search] = {
        "blas": partial(blas_search, vectors),
        "flat": partial(faiss_search, flat),
    }
    for name, per_call in map(str.split, sys.stdin):
        if name not in peers:
            peers[name] = partial(faiss_search, approximate_index(name, vectors))
        single = [query[None] for query in queries[:SINGLE_QUERIES]]
        answer = {
            "name": f"NumPy {np.__version__}" if name == "blas" else f"FAISS {faiss.__version__}",
            "seconds": seconds_a_call(peers[name], single if per_call == "1" else [queries]),
            "found": np.ravel(peers[name](queries)).tolist() if per_call != "1" else [],
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()

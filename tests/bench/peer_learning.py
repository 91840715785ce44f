"""The peers of time_learn.c, which print their seconds.

Usage: peer_learning.py FEATURES LENGTH ldsr | FEATURES LENGTH lasso PENALTY
"""

import multiprocessing
import sys
from functools import partial

import numpy as np
from peer_training import MODALITIES, Samples, train
from sklearn.linear_model import lasso_path
from threadpoolctl import threadpool_limits
from vectors import Vectors
from workspace import CORES, timed

SOLVED = 200  # of the lassos; their time is scaled to all
GRAM: list[Vectors] = []  # inherited by the workers


def solve_lassos(penalty: float, rows: range) -> None:
    gram = GRAM[0]
    # Given a Gram matrix, the samples count only by their shape and the target by its length.
    samples, length = np.zeros((1, len(gram)), np.float32, "F"), np.ones(1, np.float32)
    for row in rows:
        dots = gram[row].copy()
        gram[row], gram[:, row] = 0, 0
        others = np.where(np.arange(len(dots)) == row, np.float32(0), dots)
        alphas = [penalty * np.abs(others).max()]
        lasso_path(samples, length, alphas=alphas, precompute=gram, Xy=others, check_input=False)
        gram[row], gram[:, row] = dots, dots


def lasso_seconds(features: Vectors, penalty: float) -> float:
    """scikit-learn's coordinate descent on one Gram matrix, with a process on each core."""
    gram_seconds = timed(lambda: GRAM.append(features @ features.T))
    solved = min(SOLVED, len(features))
    shares = [range(core, solved, CORES) for core in range(CORES)]
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(CORES) as pool:
        solve = partial(pool.map, partial(solve_lassos, penalty), shares)
        return gram_seconds + min(timed(solve) for _ in range(2)) * len(features) / solved


def dsr_seconds(features: Vectors) -> float:
    """The best of two runs each on one BLAS thread and on all: either can be the faster."""
    rows = np.arange(len(features))
    work = partial(train, Samples(features, rows // 2, np.array(MODALITIES)[rows % 2]))
    seconds = []
    for threads in (1, CORES) * 2:
        with threadpool_limits(threads):
            seconds.append(timed(work))
    return min(seconds)


def main() -> None:
    features = np.fromfile(sys.argv[1], np.float32).reshape(-1, int(sys.argv[2]))
    lasso = sys.argv[3] == "lasso"
    print(lasso_seconds(features, float(sys.argv[4])) if lasso else dsr_seconds(features))


if __name__ == "__main__":
    main()

"""The peer's networks, on ONNX Runtime or, with PEER_RUNTIME=openvino, on OpenVINO.

PEER_NETWORKS names the folder that write_networks has filled.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from peer_picture import Array

DETECTOR = "yunet_n_dynamic.onnx"
NETWORK_THREADS = ContextVar("threads", default=1)
Network = Callable[[Array, list[str] | None], list[Array]]


def file_of(name: str) -> Path:
    return Path(os.environ["CROSSFACE_WEIGHTS" if name == DETECTOR else "PEER_NETWORKS"], name)


@cache
def on_onnx_runtime(name: str, threads: int) -> Network:
    """A session serves every thread. Its pool stops spinning after a run, to free the cores."""
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = runtime.InferenceSession(file_of(name), options)
    first = session.get_inputs()[0].name
    return lambda planes, outputs: session.run(outputs, {first: planes})


@cache
def on_openvino(name: str, threads: int, _caller: int) -> Network:
    """One for each calling thread, as in core/runtime/network."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it must not report
    settings = {"NUM_STREAMS": 1, "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    compiled = import_module("openvino").Core().compile_model(file_of(name), "CPU", settings)
    request = compiled.create_infer_request()

    def run(planes: Array, outputs: list[str] | None) -> list[Array]:
        results = request.infer({0: planes}, share_inputs=True)
        return [results[output] for output in outputs] if outputs else [results[0]]

    return run


def run_network(name: str, views: list[Array], outputs: list[str] | None = None) -> list[Array]:
    if os.environ.get("PEER_RUNTIME") == "openvino":
        network = on_openvino(name, NETWORK_THREADS.get(), threading.get_ident())
    else:
        network = on_onnx_runtime(name, NETWORK_THREADS.get())
    return network(np.stack(views).transpose(0, 3, 1, 2).astype(np.float32, order="C"), outputs)

"""CPU inference with ONNX Runtime, without PyTorch."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.inference.runtimes.base import Runtime
from estampage.inference.runtimes.threads import get_thread_count
from estampage.models.config import WEIGHTS_FILE
from estampage.models.onnxruntime_import import import_onnxruntime


class OnnxRuntime(Runtime):
    """Runs an ONNX graph on the CPU.

    Args:
        graph_path: The `.onnx` file. It may refer to tensors in the `WEIGHTS_FILE` beside it.

    Raises:
        EstampageError: If the file is missing or is not a valid graph.
    """

    batch_size = 1  # on a CPU, larger batches use more memory and are no faster

    def __init__(self, graph_path: Path) -> None:
        self._graph_path = graph_path
        self._sessions: dict[int, Any] = {}  # a session's thread count is fixed at its creation
        self._lock = threading.Lock()
        try:
            self._graph = graph_path.read_bytes()
            weights_path = graph_path.with_name(WEIGHTS_FILE)
            self._weights = weights_path.read_bytes() if weights_path.exists() else None
        except OSError as error:
            raise EstampageError(f"{graph_path}: {error}") from error
        self.input_names = [graph_input.name for graph_input in self.session.get_inputs()]

    @property
    def session(self) -> Any:
        """The `InferenceSession` that uses the calling thread's share of the cores."""
        thread_count = get_thread_count()
        with self._lock:
            if thread_count not in self._sessions:
                self._sessions[thread_count] = self._create_session(thread_count)
            return self._sessions[thread_count]

    def run(self, *inputs: NDArray) -> list[NDArray[np.float32]]:
        """Return the graph's outputs for `inputs`, which are in the order of `input_names`."""
        return list(self.session.run(None, dict(zip(self.input_names, inputs, strict=True))))

    def _create_session(self, thread_count: int) -> Any:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        # A spinning thread would take a core from image decoding.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The default pins a thread to every core of the machine, whatever the affinity mask.
        options.intra_op_num_threads = thread_count
        options.enable_mem_pattern = False  # patterns are cached per input size, and sizes vary
        if self._weights:
            # From memory, because ONNX Runtime refuses the symbolic links of the Hub's cache.
            options.add_external_initializers_from_files_in_memory(
                [WEIGHTS_FILE], [self._weights], [len(self._weights)]
            )
        try:
            return onnxruntime.InferenceSession(
                self._graph, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's exceptions have no common base class
            raise EstampageError(f"{self._graph_path}: {error}") from error

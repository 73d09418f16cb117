"""The only import of ONNX Runtime, which turns its telemetry off."""

import os
from typing import Any


def import_onnxruntime() -> Any:
    """Import and return the `onnxruntime` module with its telemetry disabled.

    It sends telemetry to Microsoft unless `ORT_DISABLE_TELEMETRY` is set before its first import.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime

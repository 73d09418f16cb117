"""Resource requests of Ray workers, with a mock in place of Ray."""

import sys
from unittest.mock import MagicMock, Mock

import pytest

from estampage.batch import ray_runner


@pytest.mark.parametrize(
    ("device", "expected_device", "expected_gpu_count"),
    [("auto", "cpu", 0), ("cpu", "cpu", 0), ("cuda", "cuda", 1)],
)
def test_worker_uses_gpu_only_if_one_is_assigned(
    monkeypatch, device, expected_device, expected_gpu_count
):
    ray = MagicMock()
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setattr(ray_runner, "require_extra", Mock())
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    load_detector = Mock()
    list(ray_runner.run_jobs_on_ray("auto", load_detector, [Mock()], device=device))

    (worker_class,), options = ray.data.from_items.return_value.map_batches.call_args
    worker_class(*options["fn_constructor_args"])
    load_detector.assert_called_once_with(device=expected_device)
    assert options["num_gpus"] == expected_gpu_count

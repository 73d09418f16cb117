import shutil

import numpy as np
import pytest
import torch

from estampage import EstampageError, load_image, shipped_models
from estampage.imaging.resizing import resize_image
from estampage.inference.runtimes.factory import load_runtime
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.models.checkpoint import load_network, save_model
from estampage.models.config import SegmentationModelConfig
from estampage.models.detection.segmentation.network import SegmentationNetwork
from estampage.models.registry import READER_MODELS, locate_model


def assert_onnx_matches_pytorch(model_directory, image_path):
    onnx_runtime = load_runtime(model_directory, "cpu")
    torch_runtime = TorchRuntime(load_network(model_directory), "cpu")
    for batch_size, image_size in [(1, (416, 544)), (2, (96, 32))]:
        images = np.stack([resize_image(load_image(image_path), *image_size)] * batch_size)
        expected = torch_runtime(images)
        # Each output column or map has a range of its own, so reduce over the other axes.
        axes = (0, 1) if expected.ndim == 3 else (0, 2, 3)
        errors = np.abs(onnx_runtime(images) - expected).max(axis=axes)
        assert (errors < 0.02 * np.ptp(expected, axis=axes) + 0.01).all()


@pytest.mark.parametrize("name", [*shipped_models(), "restorer"])
def test_shipped_graph_matches_pytorch(name, stele_path):
    assert_onnx_matches_pytorch(locate_model(name), stele_path)


@pytest.mark.parametrize("name", READER_MODELS)
def test_shipped_recognizer_loads_strictly(name):
    assert not load_network(locate_model(name)).training


def test_paper_size_graph_matches_pytorch_and_holds_no_local_path(
    tmp_path, stele_path, repository_root
):
    torch.manual_seed(0)
    config = SegmentationModelConfig(name="paper")
    network = SegmentationNetwork(config.network)
    for name, parameter in network.named_parameters():
        # Both are initialized to zero, which would hide an error in the deformable sampling.
        if "offsets" in name or "bn2.weight" in name:
            torch.nn.init.normal_(parameter, std=0.1)
    save_model(tmp_path, config, network)
    assert_onnx_matches_pytorch(tmp_path, stele_path)
    graph = (tmp_path / "model.onnx").read_bytes()
    assert str(repository_root).encode() not in graph
    assert len(graph) < 0.1 * (tmp_path / "model.safetensors").stat().st_size


def test_graph_reads_weights_through_symbolic_links(tmp_path, stele_path):
    for path in locate_model("dbnet").iterdir():
        (tmp_path / path.name).symlink_to(path)  # as in the Hub's cache
    assert_onnx_matches_pytorch(tmp_path, stele_path)


@pytest.mark.parametrize("byte_count", [None, 1000])
def test_graph_with_missing_or_truncated_weights_is_rejected(tmp_path, byte_count):
    shutil.copy(locate_model("dbnet") / "model.onnx", tmp_path)
    if byte_count:
        weights = (locate_model("dbnet") / "model.safetensors").read_bytes()
        (tmp_path / "model.safetensors").write_bytes(weights[:byte_count])
    with pytest.raises(EstampageError, match=r"model\.onnx"):
        load_runtime(tmp_path, "cpu")


def test_load_network_rejects_weights_of_another_architecture(tmp_path):
    shutil.copy(locate_model("dra-net") / "config.json", tmp_path)
    shutil.copy(locate_model("dbnet") / "model.safetensors", tmp_path)
    with pytest.raises(EstampageError, match="don't fit"):
        load_network(tmp_path)

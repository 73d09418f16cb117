import cv2
import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from spandrel.architectures.Compact import Compact

import estampage
from estampage.annotations import Label
from estampage.imaging.resizing import resize_image
from estampage.inference.enhancement import (
    MAX_INPUT_PIXELS,
    TILE_CONTEXT,
    TILE_STRIDE,
    Enhancer,
    load_enhancer,
)
from estampage.metrics.detection import match_detections
from estampage.training.degradation import degrade_image


def upscale_twice(images):
    assert max(images.shape) <= TILE_STRIDE + 2 * TILE_CONTEXT
    return images.repeat(2, axis=1).repeat(2, axis=2).transpose(0, 3, 1, 2) / np.float32(255)


@pytest.fixture(scope="module")
def page(stele_path):
    return estampage.load_image(stele_path.with_name("manuscript.jpg"))


@pytest.fixture(scope="module")
def real_esrgan_weights():
    """Real-ESRGAN's compact network with no correction: it repeats each pixel four times."""
    network = Compact(num_in_ch=3, num_out_ch=3, num_feat=8, num_conv=2, upscale=4)
    return {name: torch.zeros_like(tensor) for name, tensor in network.state_dict().items()}


@settings(max_examples=20)
@given(st.integers(1, 800), st.integers(1, 800))
def test_tiled_output_has_no_seams(height, width):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    assert np.array_equal(
        Enhancer(upscale_twice, 2)(image), image.repeat(2, axis=0).repeat(2, axis=1)
    )


def test_large_scan_is_downscaled_before_enhancement():
    upscaled = Enhancer(upscale_twice, 2)(np.zeros((3000, 4000, 3), np.uint8))
    assert upscaled[..., 0].size == pytest.approx(4 * MAX_INPUT_PIXELS, rel=0.01)


def test_shipped_restorer_has_higher_psnr_than_interpolation(page):
    blurry = degrade_image(np.random.default_rng(0), page, 0.5)
    restored, upscaled = load_enhancer("restorer")(blurry), resize_image(blurry, *page.shape[1::-1])
    assert cv2.PSNR(restored, page) > cv2.PSNR(upscaled, page) + 0.5


def test_coordinates_refer_to_original_image(page):
    plain, enhanced = (
        estampage.load(level="word", enhance=enhance).detect(page) for enhance in (False, True)
    )
    assert (enhanced.width, enhanced.height) == (plain.width, plain.height)
    labels = [Label(region.points) for region in plain.regions]
    assert match_detections(labels, [region.points for region in enhanced.regions]).counts.f1 > 0.85


@pytest.mark.parametrize("name", ["x4.safetensors", "x4.pth"])
def test_published_weights_load_from_file(real_esrgan_weights, tmp_path, page, name):
    if name.endswith(".pth"):
        torch.save({"params_ema": real_esrgan_weights}, tmp_path / name)
    else:
        safetensors.torch.save_file(real_esrgan_weights, tmp_path / name)
    upscaled = load_enhancer(tmp_path / name)(page[:50, :70])
    assert np.array_equal(upscaled[::4, ::4], page[:50, :70])


def test_hub_repository_resolves_to_its_only_safetensors_file(
    real_esrgan_weights, tmp_path, monkeypatch
):
    safetensors.torch.save_file(real_esrgan_weights, tmp_path / "x4.safetensors")
    files_by_repository = {
        "museum/one": ["x4.pth", "x4.safetensors"],
        "museum/pickles": ["x2.pth", "x4.pth"],
    }
    monkeypatch.setattr(huggingface_hub, "list_repo_files", files_by_repository.get)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, name, **options: tmp_path / name
    )
    assert load_enhancer("museum/one").upscale_factor == 4
    assert load_enhancer("museum/pickles/x4.safetensors").upscale_factor == 4
    with pytest.raises(estampage.EstampageError, match=r"one of its files: x2\.pth, x4\.pth"):
        load_enhancer("museum/pickles")


def test_invalid_weights_are_reported_and_execute_no_code(tmp_path):
    class CodeExecutingPayload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"params": CodeExecutingPayload()}, tmp_path / "payload.pth")
    safetensors.torch.save_file({"weight": torch.zeros(3)}, tmp_path / "other.safetensors")
    expected_messages = {
        "payload.pth": "more than tensors",
        "other.safetensors": "no known",
        "gone": "no such",
    }
    for name, message in expected_messages.items():
        with pytest.raises(estampage.EstampageError, match=f"{name}: .*{message}"):
            load_enhancer(tmp_path / name)
    assert not (tmp_path / "ran").exists()

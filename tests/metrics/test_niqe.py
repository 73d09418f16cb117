import numpy as np
import pytest

from estampage import load_image
from estampage.imaging.paths import find_images
from estampage.imaging.resizing import resize_image
from estampage.metrics.niqe import Niqe, _fit_asymmetric_gaussian
from estampage.training.degradation import degrade_image


@pytest.mark.parametrize(
    ("distribution", "shape", "scale"), [("normal", 2, 2**0.5), ("laplace", 1, 1)]
)
def test_fit_recovers_parameters_of_known_distribution(distribution, shape, scale):
    samples = getattr(np.random.default_rng(0), distribution)(size=(1, 500, 500))
    parameters = np.ravel(_fit_asymmetric_gaussian(samples))
    assert parameters == pytest.approx([shape, 0, scale, scale], abs=0.03)


def test_degraded_image_scores_higher_than_clean_image(stele_path):
    niqe = Niqe.fit(map(load_image, find_images(stele_path.parent)))
    clean = load_image(stele_path)
    height, width = clean.shape[:2]
    degraded = resize_image(degrade_image(np.random.default_rng(0), clean, 1), width, height)
    assert niqe.compute_score(degraded) > 1.3 * niqe.compute_score(clean)

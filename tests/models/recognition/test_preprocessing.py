import numpy as np
import pytest

from estampage.models.recognition.preprocessing import convert_to_gray, normalize_intensity


@pytest.mark.parametrize(
    ("background_color", "text_color"), [(230, 20), (20, 230), ((0, 130, 0), (255, 0, 0))]
)
def test_normalized_text_is_light_on_dark_for_any_colors(background_color, text_color):
    image = np.full((32, 64, 3), background_color, np.uint8)
    image[8:24, 10:20] = text_color
    normalized = normalize_intensity(convert_to_gray(image))
    assert normalized[16, 15] > 200
    assert normalized[0, 0] < 128

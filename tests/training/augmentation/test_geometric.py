import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from estampage.annotations import Label
from estampage.geometry import box_to_polygon, fill_polygon, offset_polygon
from estampage.training.augmentation.geometric import CropConfig, sample_crop


@given(st.integers(0, 10**6))
def test_labels_are_transformed_with_image(seed):
    image = np.zeros((500, 400, 3), np.uint8)
    image[100:380, 250:310] = 255
    labels = [Label(box_to_polygon(250, 100, 310, 380))]
    config = CropConfig((192, 192), full_image_size=400, thickness_range=(20, 50))
    sample = sample_crop(np.random.default_rng(seed), image, labels, config)
    dilated_mask, eroded_mask = np.zeros((2, 192, 192), np.uint8)
    for label in sample.labels:
        fill_polygon(dilated_mask, *offset_polygon(label.polygon, 1.5), 1)
        fill_polygon(eroded_mask, *offset_polygon(label.polygon, -2.5), 1)
    is_foreground = sample.image[..., 0] > 127
    assert is_foreground[eroded_mask == 1].all()
    assert not is_foreground[dilated_mask == 0].any()

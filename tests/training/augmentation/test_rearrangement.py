import cv2
import numpy as np
import pytest

from estampage.annotations import Label
from estampage.geometry import box_to_polygon, fill_polygon
from estampage.training.augmentation.character_swap import swap_characters
from estampage.training.augmentation.geometric import AugmentedSample
from estampage.training.augmentation.row_layout import rearrange_rows


def make_sample(image, boxes):
    labels = [Label(box_to_polygon(*box)) for box in boxes]
    return AugmentedSample(image, labels, np.ones(image.shape[:2], np.uint8))


@pytest.fixture
def six_row_sample():
    image = np.full((320, 320, 3), 230, np.uint8)
    row_tops = range(40, 280, 40)
    for top in row_tops:
        image[top + 6 : top + 18, 20:300][:, np.arange(280) % 8 < 3] = 20
    return make_sample(image, [(16, top, 304, top + 24) for top in row_tops])


@pytest.mark.parametrize("seed", range(20))
def test_rearranged_rows_have_no_unlabeled_text_and_no_empty_label(six_row_sample, seed):
    original_image = six_row_sample.image.copy()
    sample = rearrange_rows(np.random.default_rng(seed), six_row_sample)
    is_text = (sample.image[..., 0] < 110) & (sample.valid_mask > 0)
    union_mask = np.zeros((320, 320), np.uint8)
    for label in sample.labels:
        label_mask = np.zeros_like(union_mask)
        fill_polygon(label_mask, label.polygon, 1)
        assert (is_text & (label_mask > 0)).any()
        union_mask |= label_mask
    is_unlabeled = cv2.dilate(union_mask, np.ones((7, 7))) == 0
    assert not (is_text & is_unlabeled)[13:-13].any()
    assert np.array_equal(six_row_sample.image, original_image)


def test_some_samples_get_interlinear_word_or_gutter(six_row_sample):
    samples = [rearrange_rows(np.random.default_rng(seed), six_row_sample) for seed in range(40)]
    assert {6, 7, 12} <= {len(sample.labels) for sample in samples}


def test_character_is_swapped_only_into_box_of_similar_size():
    donor_image = np.zeros((100, 100, 3), np.uint8)
    donor_image[18:22, 12:38] = 255
    donor = make_sample(donor_image, [(10, 10, 40, 40)])
    blank = make_sample(np.zeros_like(donor_image), [(5, 5, 33, 33), (40, 10, 95, 95)])
    swapped = swap_characters(np.random.default_rng(0), blank, donor)
    assert swapped.image[5:34, 5:34].any()
    assert swapped.image.sum() == swapped.image[5:34, 5:34].sum()
    assert swapped.labels == blank.labels

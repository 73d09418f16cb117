from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.annotations import LabeledImage
from estampage.training.image_sampler import ImageSampler
from estampage.training.recipe import SourceConfig
from estampage.training.splits import split_by_group


def make_image(scene, group):
    return LabeledImage(Path("a.png"), 1, 1, (), scene, group)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("pqrstuvw"))), st.floats(0, 1))
def test_no_group_is_in_both_splits(scene_group_pairs, validation_fraction):
    images = [make_image(scene, group) for scene, group in scene_group_pairs]
    training, validation = split_by_group(images, validation_fraction)
    assert len(training) + len(validation) == len(images)
    assert len(validation) <= validation_fraction * len(images) + 1e-9
    assert not {image.group for image in training} & {image.group for image in validation}


def test_validation_split_is_stratified_by_scene_and_includes_required_groups():
    images = [make_image(scene, f"{scene}{index}") for scene in "ab" for index in range(10)]
    _, validation = split_by_group(images, 0.2)
    assert Counter(image.scene for image in validation) == {"a": 2, "b": 2}
    _, validation = split_by_group(images, 0, ["b3"])
    assert [image.group for image in validation] == ["b3"]


def test_scene_weights_are_independent_of_image_counts():
    paper_images = [make_image("paper", str(index)) for index in range(9)]
    config = SourceConfig(labels_path="a.json", scene_weights={"stone": 3})
    sampler = ImageSampler(config, [make_image("stone", "stele"), *paper_images])
    assert sampler.probabilities[0] == pytest.approx(0.75)

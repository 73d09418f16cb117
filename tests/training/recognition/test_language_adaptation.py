# ruff: noqa: RUF001

import math

import pytest

from estampage.models.recognition.language_model import (
    fit_language_model,
    read_language_model,
    write_language_model,
)
from estampage.training.recognition.language_adaptation import adapt_language_model


@pytest.fixture
def sharded_model(tmp_path):
    texts = ["le roi dit", "la loi du roi", "royal"]
    write_language_model(tmp_path, fit_language_model([(text, 5) for text in texts], 4, 1000))
    return read_language_model(tmp_path)


def test_new_spelling_overtakes_old_one_and_other_contexts_are_kept(sharded_model):
    adapted = adapt_language_model(sharded_model, ["Le Roy"] * 20)
    assert sharded_model.compute_cost(" ro", "i") < sharded_model.compute_cost(" ro", "y")
    assert adapted.compute_cost(" ro", "y") < adapted.compute_cost(" ro", "i") < 3
    assert adapted.compute_cost(" di", "t") == sharded_model.compute_cost(" di", "t")


@pytest.mark.parametrize("context", ["", " ", "o", " ro", "oy", "zz"])
def test_adapted_probabilities_sum_to_one(sharded_model, context):
    adapted = adapt_language_model(sharded_model, ["le roy", "le ſieur"])
    characters = set("le roi dit la loi du royal ſieur")
    total = sum(math.exp(-adapted.compute_cost(context, character)) for character in characters)
    assert total == pytest.approx(1, abs=0.15)  # the costs are quantized

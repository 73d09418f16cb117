import math
from itertools import product

import msgspec

from estampage.models.recognition.language_model import (
    LANGUAGE_FILE,
    fit_language_model,
    read_language_model,
    write_language_model,
)


def test_stored_model_prefers_seen_ngrams_and_is_normalized(tmp_path):
    weighted_texts = [("正大光明", 5), ("大明", 1)]
    write_language_model(tmp_path, fit_language_model(weighted_texts, order=3, max_ngram_count=99))
    model = read_language_model(tmp_path)
    trigram_cost, bigram_cost, unseen_cost = (
        model.compute_cost("正大", character) for character in "光明山"
    )
    assert trigram_cost < bigram_cost < unseen_cost
    for context in ("", "正大", "山"):
        total = sum(math.exp(-model.compute_cost(context, character)) for character in "正大光明 ")
        assert 0.7 < total < 1.1


def test_sharded_and_unsharded_files_give_equal_costs(tmp_path):
    model = fit_language_model([("the cat sat on the mat", 3)], order=4, max_ngram_count=999)
    content_0_4_1 = {"order": 4, "costs": model.costs, "backoffs": model.backoffs}
    (tmp_path / LANGUAGE_FILE).write_bytes(msgspec.msgpack.encode(content_0_4_1))
    unsharded = read_language_model(tmp_path)
    write_language_model(tmp_path, unsharded)
    sharded = read_language_model(tmp_path)
    assert not sharded.costs
    for context, character in product(("", "t", "the", "xhe", "on the c", "zz"), "eat z"):
        expected = model.compute_cost(context, character)
        assert unsharded.compute_cost(context, character) == expected
        assert sharded.compute_cost(context, character) == expected

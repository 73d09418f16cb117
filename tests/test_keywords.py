import pytest

from estampage import EstampageError, Keywords, Region, Result


def make_result(*texts, direction="left-to-right"):
    polygon = ((0, 0), (40, 0), (40, 400), (0, 400))
    if direction != "top-to-bottom":
        polygon = ((0, 0), (400, 0), (400, 40), (0, 40))
    regions = tuple(Region(polygon, 0.9, "line", direction, text, 0.9) for text in texts)
    return Result(image="a.jpg", width=400, height=400, model="dra-net", regions=regions)


@pytest.mark.parametrize(
    ("keyword", "lines", "expected_texts"),
    [
        ("sale", ["Big SALE, today"], ["SALE"]),
        ("sale 50", ["ＳＡＬＥ ５０％"], ["ＳＡＬＥ ５０"]),  # noqa: RUF001
        ("eveque", ["l’Évêque de Meaux"], ["Évêque"]),  # noqa: RUF001
        ("évêque", ["l'e\u0301ve\u0302que"], ["e\u0301ve\u0302que"]),
        ("coeur", ["mon cœur"], ["cœur"]),
        ("maison", ["la maiſon"], ["maiſon"]),  # noqa: RUF001
        ("龙门", ["洛陽龍門山"], ["龍門"]),
        ("國寶", ["中国宝藏"], ["国宝"]),
        ("城隍庙", ["敕建城", "隍廟"], ["城隍廟"]),
        ("城隍", ["城 隍"], ["城 隍"]),
        ("monument", ["ce monu-", "ment"], ["monu ment"]),
        ("monument", ["ce monu¬", "ment"], ["monu ment"]),
        ("Saint-Denis", ["à saint", "denis"], ["saint denis"]),
        ("New York", ["NEWYORK"], ["NEWYORK"]),
        ("vip", ["专享VIP会员"], ["VIP"]),
        ("a.b(", ["x a.b( y", "axb("], ["a.b("]),
        ("山", ["山外山"], ["山", "山"]),
        ("art", ["party", "arts"], []),
        ("apart", ["a part"], []),
        ("龍門", ["龍\ufffd門"], []),
    ],
)
def test_review_matches_normalized_whole_words(keyword, lines, expected_texts):
    assert [
        hit.text for hit in Keywords([keyword]).review(make_result(*lines)).hits
    ] == expected_texts


@pytest.mark.parametrize(
    ("direction", "expected_corners"),
    [
        ("left-to-right", {(100, 0), (200, 40)}),
        ("right-to-left", {(200, 0), (300, 40)}),
        ("top-to-bottom", {(0, 100), (40, 200)}),
    ],
)
def test_hit_polygon_covers_matched_characters(direction, expected_corners):
    (hit,) = Keywords(["大"]).review(make_result("正大光明", direction=direction)).hits
    assert expected_corners <= set(hit.polygons[0])


def test_hits_are_in_reading_order_without_duplicate_keywords():
    hits = Keywords(["廟", "敕建", "庙", " ", ""]).review(make_result("敕", "建廟")).hits
    assert [(hit.keyword, hit.regions) for hit in hits] == [("敕建", (0, 1)), ("廟", (1,))]


def test_string_argument_and_result_without_text_raise():
    with pytest.raises(EstampageError, match="as a list"):
        Keywords("sale")
    with pytest.raises(EstampageError, match="has been read"):
        Keywords(["sale"]).review(make_result(None))

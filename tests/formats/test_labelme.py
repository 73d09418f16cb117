import json

import pytest

from estampage import EstampageError
from estampage.formats.labelme import read_labelme


def read_shape(tmp_path, shape):
    (tmp_path / "a.json").write_text(
        json.dumps({"shapes": [{"points": [[0, 0], [9, 9]], **shape}]})
    )
    labels = read_labelme(tmp_path / "a.json", "line")[0].labels
    return [(label.text, label.ignored) for label in labels]


@pytest.mark.parametrize(
    ("shape", "expected_labels"),
    [
        ({"label": "roi", "description": ""}, [("roi", False)]),
        ({"label": "Text", "description": "roi"}, [("roi", False)]),
        ({"label": "roi", "flags": {"difficult": True}}, [("roi", True)]),
        ({"label": "__ignore__", "description": "worn"}, [(None, True)]),
        ({"label": "###", "description": "worn"}, [(None, True)]),
        ({"label": "_background_"}, []),
    ],
)
def test_text_and_ignored_flag_are_read(tmp_path, shape, expected_labels):
    assert read_shape(tmp_path, shape) == expected_labels


def test_conflicting_label_and_description_are_rejected(tmp_path):
    with pytest.raises(EstampageError, match=r"shapes\[0\]: label='roi' and description='worn'"):
        read_shape(tmp_path, {"label": "roi", "description": "worn"})

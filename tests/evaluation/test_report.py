import msgspec

from estampage.evaluation.report import ScoreRow, format_table


def test_table_has_stored_keys_and_omits_empty_columns():
    row = ScoreRow("set", "1.10", "all", 100.0, 50.0, 66.7, 5.0, 9.5, 7.0, 1, 2, 1)
    ordered_row = msgspec.structs.replace(row, scene="rubbing", order_accuracy=100.0)

    assert format_table([row, ordered_row]).splitlines() == [
        "data  model  scene    precision  recall    f1   ap  ap50   ar"
        "  matches  truths  detections  order",
        "set   1.10   all          100.0    50.0  66.7  5.0   9.5  7.0"
        "        1       2           1      -",
        "set   1.10   rubbing      100.0    50.0  66.7  5.0   9.5  7.0"
        "        1       2           1  100.0",
    ]

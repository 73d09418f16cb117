from estampage.batch.record_log import RecordLog


def test_compaction_keeps_only_the_last_record_of_each_key(tmp_path):
    path = tmp_path / "log.jsonl"
    log = RecordLog(path)
    for value in range(10):
        log.write_record(f"key{value % 2}", value)
    log.compact_file()
    log.write_record("key2", 10)
    assert len(path.read_text().split()) == 3
    for open_log in (log, RecordLog(path)):
        assert [open_log.read_record(f"key{index}", int) for index in range(4)] == [8, 9, 10, None]

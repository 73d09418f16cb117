from estampage.evaluation.runs.catalog import RunCatalog
from estampage.evaluation.runs.flags import Flag
from estampage.evaluation.runs.record import DatasetInfo


def test_catalog_lists_user_runs_first_with_unique_names(
    generate_evaluations, create_run, tmp_path
):
    evaluations = generate_evaluations(0)
    create_run(evaluations, "a", model="tool")
    create_run(evaluations, "b", model="tool")
    same_name_dataset = DatasetInfo("set/test.json", "f" * 64, "line")
    create_run(evaluations, "c", model="tool", dataset=same_name_dataset)
    assert list(RunCatalog.load([tmp_path]).keys.values())[:3] == [
        ("set/test", "tool"),
        ("set/test", "tool (2)"),
        ("set/test (ffffff)", "tool"),
    ]


def test_changed_copy_takes_neither_name_nor_flags_of_bundled_dataset(
    generate_evaluations, create_run, tmp_path
):
    bundled_dataset = RunCatalog.load([]).datasets["samples/line-test"]
    changed_dataset = DatasetInfo(bundled_dataset.file, "f" * 64, "line")
    changed_run = create_run(generate_evaluations(0), "changed", dataset=changed_dataset)
    repeated_run = create_run(generate_evaluations(0), "dbnet", dataset=bundled_dataset)
    catalog = RunCatalog.load([tmp_path])
    assert catalog.runs["samples/line-test (ffffff)"]["changed"].directory == changed_run.directory
    assert catalog.runs["samples/line-test"]["dbnet (2)"].directory == repeated_run.directory
    expected_names = {
        None: "samples/line-test",  # a flag of format version 1
        bundled_dataset.sha256: "samples/line-test",
        changed_dataset.sha256: "samples/line-test (ffffff)",
    }
    for sha256, expected_name in expected_names.items():
        flag = Flag("samples/line-test", "dbnet", "a.png", labels_sha256=sha256)
        assert flag.find_dataset_name(catalog) == expected_name

from estampage.evaluation.job_builder import EvaluationOptions, build_evaluation_jobs


def test_only_enhanced_detectors_are_labeled_enhanced(bars_labels_path):
    options = EvaluationOptions(
        model_names=["dbnet", "rapidocr", "truth"], enhance=True, include_provenance=True
    )
    jobs = build_evaluation_jobs([bars_labels_path], options)
    assert [job.record.model for job in jobs] == ["dbnet, enhanced", "rapidocr", "truth"]

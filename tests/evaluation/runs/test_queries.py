from dataclasses import replace

import msgspec

from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.queries import (
    compute_dataset_statistics,
    rank_images_by_failures,
    select_correct_in_comparison,
)
from estampage.results import Region


def test_failure_counts_agree_with_cases_of_worst_image(generate_evaluations, create_run):
    evaluations = generate_evaluations(0, max_jitter=14)
    run = create_run(evaluations)
    ranked_images = rank_images_by_failures(run, run.cases.failure.notna())
    assert ranked_images.failure_count.is_monotonic_decreasing

    worst_image = ranked_images.iloc[0]
    cases = list_image_cases(run, worst_image.file, None)
    assert sum(bool(case.failure) for case in cases) == worst_image.failure_count


def test_comparison_credits_a_run_only_with_what_it_was_scored_on(generate_evaluations, create_run):
    def create_perfect_run(name, text):
        evaluations = []
        for evaluation in generate_evaluations(0)[::-1]:  # images are aligned by file name
            regions = tuple(
                Region(
                    tuple(map(tuple, label.polygon.astype(int).tolist())),
                    1,
                    "line",
                    "top-to-bottom",
                    text,
                )
                for label in evaluation.image.labels
            )
            result = msgspec.structs.replace(evaluation.result, regions=regions)
            labels = tuple(replace(label, ignored=False) for label in evaluation.image.labels)
            image = replace(evaluation.image, labels=labels)
            evaluations.append(replace(evaluation, image=image, result=result))
        return create_run(evaluations, name)

    run = create_run(generate_evaluations(0, max_jitter=14))
    detector_run, reader_run = (
        create_perfect_run("detector", None),
        create_perfect_run("truth", "山水"),
    )
    assert detector_run.record.get_overall_score("cer") is None
    assert reader_run.record.get_overall_score("f1") is None
    failures = run.cases[run.cases.failure.notna()]
    is_misread, is_missed = failures.errors > 0, failures.has_label & ~failures.is_detected
    assert is_misread.any()
    assert is_missed.any()
    assert select_correct_in_comparison(run, detector_run)[failures.index].equals(is_missed)
    assert select_correct_in_comparison(run, reader_run)[failures.index].equals(is_misread)


def test_dataset_statistics_count_every_label(generate_evaluations, create_run):
    run = create_run(generate_evaluations(0, max_jitter=14))
    label_count = compute_dataset_statistics(run).label_count.sum()
    assert label_count == run.record.scores[0].ground_truth_count

from dataclasses import replace

import msgspec
import pytest

from estampage.evaluation.runs.bootstrap import estimate_metrics
from estampage.evaluation.runs.leaderboard import rank_runs
from estampage.evaluation.runs.queries import compute_precision_recall_curve, find_best_threshold
from estampage.evaluation.runs.record import AblationInfo
from estampage.evaluation.runs.store import apply_threshold
from estampage.evaluation.runs.studies import compare_ablations


def split_at_threshold(evaluation, threshold):
    regions = evaluation.result.regions
    kept_regions = tuple(region for region in regions if region.score >= threshold)
    low_score_regions = tuple(region for region in regions if region.score < threshold)
    result = msgspec.structs.replace(evaluation.result, regions=kept_regions)
    return replace(evaluation, result=result, low_score_regions=low_score_regions)


@pytest.mark.parametrize("seed", range(4))
def test_estimates_from_tables_equal_recorded_scores(generate_evaluations, create_run, seed):
    evaluations = [split_at_threshold(evaluation, 0.5) for evaluation in generate_evaluations(seed)]
    run = create_run(evaluations, threshold=0.5)
    for row in run.record.scores:
        case_mask = None if row.scene == "all" else run.cases.scene == row.scene
        estimates = estimate_metrics(run, case_mask)
        assert len(estimates) == 7
        for metric, estimate in estimates.items():
            assert estimate.value == pytest.approx(getattr(row, metric), abs=0.051)

    unthresholded = estimate_metrics(apply_threshold(run, 0))
    assert unthresholded["recall"].value > run.record.scores[0].recall
    curve = compute_precision_recall_curve(run.cases)
    expected_end_point = [unthresholded[metric].value for metric in curve.columns]
    assert curve.iloc[-1].tolist() == pytest.approx(expected_end_point)


def test_intervals_need_five_images_and_narrow_with_more_groups(generate_evaluations, create_run):
    tiny, small, large = (
        estimate_metrics(create_run(generate_evaluations(0, image_count)))
        for image_count in (4, 24, 400)
    )
    for metric in ("f1", "ap", "cer"):
        assert tiny[metric].interval is None
        lower_bound, upper_bound = large[metric].interval
        wide_lower_bound, wide_upper_bound = small[metric].interval
        assert lower_bound < large[metric].value < upper_bound
        assert upper_bound - lower_bound < (wide_upper_bound - wide_lower_bound) / 2


def test_duplicate_images_within_groups_do_not_narrow_interval(generate_evaluations, create_run):
    evaluations = generate_evaluations(0, image_count=24)
    expected_interval = estimate_metrics(create_run(evaluations))["f1"].interval
    interval = estimate_metrics(create_run(evaluations * 5))["f1"].interval
    assert interval == pytest.approx(expected_interval)


def test_ablation_verdict_accounts_for_seed_noise(generate_evaluations, create_run):
    def create_variant(name, index, max_jitter, baseline="reference"):
        ablation = AblationInfo("study", name, name, index, "f1", baseline)
        return create_run(generate_evaluations(0, 120, max_jitter), str(index), ablation=ablation)

    seed_runs = [
        create_variant("reference", index, max_jitter, baseline=None)
        for index, max_jitter in enumerate((2, 3, 4))
    ]
    variant_runs = [
        create_variant("unchanged", index=3, max_jitter=3),
        create_variant("degraded", index=4, max_jitter=15),
        create_variant("restored", index=5, max_jitter=3, baseline="degraded"),
    ]
    verdicts = [result.verdict for result in compare_ablations(variant_runs + seed_runs)]
    assert verdicts == ["Within noise", "Worse", "Better"]


@pytest.mark.parametrize("seed", range(3))
def test_failures_at_any_threshold_add_up_to_its_scores(generate_evaluations, create_run, seed):
    evaluations = [split_at_threshold(evaluation, 0.5) for evaluation in generate_evaluations(seed)]
    stored_run = create_run(evaluations, threshold=0.5)
    f1_by_threshold = {}
    for threshold in (0.05, 0.3, 0.5, 0.8, 1, find_best_threshold(stored_run)):
        run = apply_threshold(stored_run, threshold)
        cases, estimates = run.cases, estimate_metrics(run, metrics=["f1"])
        failures = cases[cases.failure.notna() & (cases.failure != "misread")]
        match_count = cases.has_label.sum() - failures.has_label.sum()
        f1_by_threshold[threshold] = 200 * match_count / (2 * match_count + len(failures))
        assert estimates["f1"].value == pytest.approx(f1_by_threshold[threshold])
    assert f1_by_threshold[threshold] == max(f1_by_threshold.values())


def test_variant_with_shifted_scores_equals_its_baseline(generate_evaluations, create_run):
    def create_variant(name, baseline, score_factor):
        evaluations = []
        for evaluation in generate_evaluations(0, 24):
            regions = tuple(
                msgspec.structs.replace(region, score=score_factor * region.score)
                for region in evaluation.result.regions
            )
            result = msgspec.structs.replace(evaluation.result, regions=regions)
            evaluations.append(split_at_threshold(replace(evaluation, result=result), 0.5))
        ablation = AblationInfo("study", name, name, 0, "f1", baseline)
        return create_run(evaluations, name, threshold=0.5, ablation=ablation)

    runs = [create_variant("reference", None, 1), create_variant("undertrained", "reference", 0.4)]
    assert runs[1].record.scores[0].f1 == 0
    assert compare_ablations(runs)[0].difference.value == pytest.approx(0, abs=1)


def test_ranking_marks_winner_ties_and_too_few_images(generate_evaluations, create_run):
    def get_ranks(*runs):
        return [standing.rank for standing in rank_runs(runs, "f1", "a").values()]

    evaluations = generate_evaluations(0, 48)
    good_run = create_run(evaluations, "good")
    reordered_run = create_run(evaluations[::-1], "reordered")
    poor_run = create_run(generate_evaluations(0, 48, max_jitter=25), "poor")
    assert get_ranks(poor_run, good_run) == [None, "best"]
    assert get_ranks(good_run, poor_run, reordered_run) == ["tie", None, "tie"]
    small_runs = [create_run(generate_evaluations(0, 4, jitter), str(jitter)) for jitter in (4, 25)]
    assert get_ranks(*small_runs) == get_ranks(good_run, small_runs[0]) == [None, None]

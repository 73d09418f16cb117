import pytest

import estampage
from estampage.training.ablation import read_study
from estampage.training.recipe import ScheduleConfig, read_recipe

MISSPELLED_RECIPE_YAML = """
model: {name: bars, family: segmentation}
data: [{labels: labels.json}]
schedule: {steps: 150, corp: 96}
"""


def test_error_names_file_and_unknown_key(tmp_path):
    (tmp_path / "a.yaml").write_text(MISSPELLED_RECIPE_YAML)
    with pytest.raises(estampage.EstampageError, match=r"a\.yaml: .*`corp`.*schedule"):
        read_recipe(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("source_yaml", "expected_message"),
    [
        ("{lettering: {style: running-text}}", "`languages` must be set"),
        ("{lettering: {style: running-text, languages: [en, el]}}", "one script.*got en, el"),
        ("{lettering: {style: running-text, languages: [xx]}}", "one script.*got xx"),
        ("{lettering: {style: signs, characters: a.txt}}", "`characters` must be set if and only"),
        ("{labels: a.json, excluded_text_pattern: '('}", "`excluded_text_pattern` '.' is invalid"),
    ],
)
def test_invalid_reader_source_is_rejected(tmp_path, source_yaml, expected_message):
    (tmp_path / "a.yaml").write_text(
        f"{{model: {{name: a, family: reader}}, data: [{source_yaml}], schedule: {{steps: 1}}}}"
    )
    with pytest.raises(estampage.EstampageError, match=expected_message):
        read_recipe(tmp_path / "a.yaml")


def test_recipe_overrides_the_recipe_that_it_extends(tmp_path):
    (tmp_path / "base.yaml").write_text(MISSPELLED_RECIPE_YAML.replace("corp", "crop"))
    path = tmp_path / "short.yaml"
    path.write_text("{extends: base.yaml, data: [{labels: other.json}], schedule: {steps: 2}}")
    recipe = read_recipe(path)
    assert (recipe.model.name, len(recipe.sources)) == ("bars", 1)
    assert recipe.schedule == ScheduleConfig(max_steps=2, crop_size=96)

    path.write_text("{extends: short.yaml}")
    with pytest.raises(estampage.EstampageError, match="must not extend another recipe"):
        read_recipe(path)


def test_learning_rate_stays_at_peak_until_decay():
    schedule = ScheduleConfig(max_steps=10, warmup_fraction=0.1, decay_fraction=0.5)
    factors = [schedule.compute_learning_rate_factor(progress) for progress in (0, 0.3, 0.75, 1)]
    assert factors == pytest.approx([0.01, 1, 0.5, 0])


def test_committed_recipes_parse_and_use_no_test_split(repository_root):
    recipes = [
        read_study(path)[0].recipe if path.parent.name == "ablations" else read_recipe(path)
        for path in (repository_root / "training").rglob("*.yaml")
    ]
    assert {recipe.model.name for recipe in recipes} >= set(estampage.shipped_models())
    sources = [str(source) for recipe in recipes for source in recipe.sources]
    assert [source for source in sources if "test" in source] == []

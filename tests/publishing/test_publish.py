"""`estampage publish` and loading from the Hub, with the real client and a fake server."""

import shutil

import pytest
import safetensors.torch
from huggingface_hub import ModelCard

import estampage
from estampage.cli import main
from estampage.evaluation.runs.store import StoredRun
from estampage.publishing.upload import Upload, push_to_hub
from estampage.resources import CHECKPOINTS_DIRECTORY, RESULTS_DIRECTORY

MODEL_KEY = ("model", "museum/steles")


def publish_model(*options):
    return main(["publish", "dra-net", "--to=museum/steles", *options])


def test_model_is_private_by_default_and_its_card_has_scores(fake_hub):
    assert publish_model() == 0
    repository = fake_hub.repositories[MODEL_KEY]
    assert repository.settings["visibility"] == "private"
    card = ModelCard(repository.files["README.md"].decode())
    run = StoredRun.open(RESULTS_DIRECTORY / "runs/inscriptions-line-test--dra-net")
    scores = {
        (result.dataset_name, result.metric_type): result.metric_value
        for result in card.data.eval_results
    }
    assert scores["inscriptions/line-test, model-labelled", "f1"] == run.record.scores[0].f1
    assert card.data.license == "apache-2.0"


def test_published_model_loads_by_revision_and_is_validated(fake_hub, detector, stele_path):
    assert publish_model() == 0
    repository = fake_hub.repositories[MODEL_KEY]
    valid_revision = repository.resolve_revision("main")
    weights = safetensors.torch.load(repository.files["model.safetensors"])
    del weights["head.1.weight"]
    repository.add_commit(
        repository.files
        | {"model.safetensors": safetensors.torch.save(weights), "pytorch_model.bin": b"pickle"}
    )

    downloaded_detector = estampage.load(f"museum/steles@{valid_revision}")
    assert downloaded_detector.detect(stele_path) == detector.detect(stele_path)
    with pytest.raises(estampage.EstampageError, match="weights don't fit"):
        estampage.load("museum/steles")
    assert "pytorch_model.bin" not in fake_hub.downloaded_files
    with pytest.raises(estampage.EstampageError, match="museum/steles@v9"):
        estampage.load("museum/steles@v9")


def test_existing_public_repository_requires_overwrite_and_public(fake_hub, capsys):
    assert publish_model("--public") == 0
    repository = fake_hub.repositories[MODEL_KEY]
    assert repository.settings["visibility"] == "public"
    repository.add_commit(repository.files | {"stale.txt": b""})
    for options, expected_message in (([], "--overwrite"), (["--overwrite"], "is public")):
        assert publish_model("--dashboard=museum/scores", *options) == 1
        assert expected_message in capsys.readouterr().err
    assert list(fake_hub.repositories) == [MODEL_KEY]
    assert publish_model("--overwrite", "--public") == 0
    assert "stale.txt" not in repository.files


def test_spaces_are_private_by_default(fake_hub):
    assert main(["publish", "--demo=museum/demo", "--dashboard=museum/scores", "--zero-gpu"]) == 0
    demo = fake_hub.repositories["space", "museum/demo"]
    dashboard = fake_hub.repositories["space", "museum/scores"]
    assert {"sdk": "gradio", "visibility": "private"}.items() <= demo.settings.items()
    assert {"sdk": "docker", "visibility": "private"}.items() <= dashboard.settings.items()
    assert demo.settings["hardware"].startswith("zero")
    assert {"app.py", "estampage/checkpoints/dra-net/model.onnx"} <= demo.files.keys()
    assert {"Dockerfile", "requirements.txt"} <= dashboard.files.keys()


def test_zero_gpu_changes_hardware_of_existing_demo_only(fake_hub, tmp_path):
    (tmp_path / "README.md").write_text("# Space")
    uploads = [
        Upload(tmp_path, "museum/demo", "gradio"),
        Upload(tmp_path, "museum/scores", "docker"),
    ]
    for zero_gpu, expected_hardware in ((False, None), (True, "zero-a10g"), (False, "zero-a10g")):
        push_to_hub(uploads, public=False, overwrite=True, zero_gpu=zero_gpu)
        hardware = [space.settings.get("hardware") for space in fake_hub.repositories.values()]
        assert hardware == [expected_hardware, None]


def test_non_ascii_repository_is_rejected(fake_hub, capsys):
    with pytest.raises(SystemExit):
        main(["publish", "dra-net", "--to=museum/stèles"])
    assert "ASCII" in capsys.readouterr().err


def test_demo_model_without_repository_has_local_usage_example(tmp_path):
    model_directory = shutil.copytree(CHECKPOINTS_DIRECTORY / "dbnet", tmp_path / "custom")
    assert main(["publish", str(model_directory), "--demo=a/b", f"--out={tmp_path}/out"]) == 0
    card = (tmp_path / "out/demo/models/model/README.md").read_text(encoding="utf-8")
    assert "--out DIR --model MODEL_DIRECTORY\n" in card


def test_invalid_token_is_reported_without_traceback(fake_hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert publish_model() == 1
    assert "museum/steles: " in capsys.readouterr().err


def test_missing_local_model_is_not_requested_from_hub(fake_hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with pytest.raises(estampage.EstampageError, match="no model 'runs/missing'"):
        estampage.load("runs/missing")

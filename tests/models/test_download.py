import huggingface_hub
import pytest

from estampage import EstampageError
from estampage.models.download import download_from_hub


@pytest.mark.parametrize("file_name", ["x4.safetensors", "weights/x4.safetensors"])
def test_download_returns_the_directory_that_file_names_are_relative_to(
    file_name, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, name, revision: str(tmp_path / name)
    )
    assert download_from_hub("museum/model", [file_name]) == tmp_path


def test_download_error_names_the_repository_and_revision(monkeypatch):
    def raise_connection_error(*args, **options):
        raise ConnectionError("offline")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", raise_connection_error)
    with pytest.raises(EstampageError, match=r"^museum/model@v2: offline$"):
        download_from_hub("museum/model", ["config.json"], revision="v2", missing_ok=True)

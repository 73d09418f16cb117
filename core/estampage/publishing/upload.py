"""Uploads built directories to the Hugging Face Hub."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from huggingface_hub import HfApi, SpaceHardware
from huggingface_hub.errors import RepositoryNotFoundError

from estampage.errors import EstampageError
from estampage.models.download import wrap_hub_errors
from estampage.version import VERSION


@dataclass(frozen=True)
class Upload:
    """A directory that becomes the entire content of a Hub repository.

    Attributes:
        directory: The files to upload.
        repository: The repository, `owner/name`.
        space_sdk: The SDK if the repository is a Space, or None if it is a model.
    """

    directory: Path
    repository: str
    space_sdk: Literal["gradio", "docker"] | None = None

    @property
    def repository_type(self) -> str:
        """The Hub client's `repo_type`."""
        return "space" if self.space_sdk else "model"


def push_to_hub(
    uploads: Sequence[Upload], *, public: bool, overwrite: bool, zero_gpu: bool
) -> list[str]:
    """Create repositories and upload their files. All are checked before any is changed.

    Args:
        uploads: The directories and their repositories.
        public: Whether the repositories are public. An existing one must already match.
        overwrite: Whether the files of an existing repository may be replaced.
        zero_gpu: Whether to request ZeroGPU hardware for a Gradio Space, new or existing.

    Returns:
        The repositories' URLs, in the order of `uploads`.

    Raises:
        EstampageError: If an existing repository conflicts with `public` or `overwrite`, or a
            request to the Hub fails.
    """
    api = HfApi()
    existing_uploads = set()
    for upload in uploads:
        with wrap_hub_errors(upload.repository):
            if _check_existing_repository(api, upload, public=public, overwrite=overwrite):
                existing_uploads.add(upload)
    urls = []
    for upload in uploads:
        hardware = SpaceHardware.ZERO_A10G if zero_gpu and upload.space_sdk == "gradio" else None
        with wrap_hub_errors(upload.repository):
            urls.append(_create_repository(api, upload, public=public, hardware=hardware))
            if hardware and upload in existing_uploads:  # `create_repo` changes no existing Space
                api.request_space_hardware(upload.repository, hardware)
            _replace_files(api, upload)
    return urls


def _check_existing_repository(
    api: HfApi, upload: Upload, *, public: bool, overwrite: bool
) -> bool:
    """Return whether the repository exists. Raises `EstampageError` if it may not be replaced."""
    try:
        is_private = api.repo_info(upload.repository, repo_type=upload.repository_type).private
    except RepositoryNotFoundError:
        return False
    if not overwrite:
        raise EstampageError(f"{upload.repository} exists; --overwrite replaces its files")
    if not is_private and not public:
        raise EstampageError(f"{upload.repository} is public; add --public to push to it")
    if is_private and public:
        raise EstampageError(
            f"{upload.repository} is private; omit --public, or first make it public in its "
            "settings"
        )
    return True


def _create_repository(
    api: HfApi, upload: Upload, *, public: bool, hardware: SpaceHardware | None
) -> str:
    """Create the repository unless it exists, and return its URL."""
    url = api.create_repo(
        upload.repository,
        repo_type=upload.repository_type,
        private=not public,
        exist_ok=True,
        space_sdk=upload.space_sdk,
        space_hardware=hardware,
    )
    return str(url)


def _replace_files(api: HfApi, upload: Upload) -> None:
    with warnings.catch_warnings():
        # The client mistakes a stored run's Parquet files for a dataset in the wrong repository.
        warnings.filterwarnings("ignore", "It seems that you are about to commit a data file")
        api.upload_folder(
            repo_id=upload.repository,
            repo_type=upload.repository_type,
            folder_path=upload.directory,
            delete_patterns="*",  # removes an image whose license is no longer open
            commit_message=f"Publish with Estampage {VERSION}",
        )

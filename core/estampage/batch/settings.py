"""The settings that determine a result, in a form that two runs can compare."""

import hashlib
from pathlib import Path

import msgspec

from estampage.files import compute_sha256, to_printable_name
from estampage.models.config import CONFIG_FILE, WEIGHTS_FILE
from estampage.models.recognition.language_model import LANGUAGE_FILE
from estampage.version import VERSION


class ModelSettings(msgspec.Struct, frozen=True):
    """The settings that only `--overwrite` may change. Models are from `identify_model`.

    Attributes:
        detector: The detection model.
        reader: The recognition model, or None if the text is not read.
        enhancer: The restoration model, or None.
        direction: The forced text direction, or None.
        script: The forced script, or None.
        layout: The forced layout, or None.
    """

    detector: str
    reader: str | None = None
    enhancer: str | None = None
    direction: str | None = None
    script: str | None = None
    layout: str | None = None

    def __repr__(self) -> str:
        """Omit an unset script and layout: journals hash this, and some have neither field."""
        return msgspec.Struct.__repr__(self).replace(", script=None, layout=None", "")

    def find_conflict(self, previous: "ModelSettings") -> str | None:
        """Describe how these settings differ from `previous`. Adding a reader is no conflict."""
        if previous.reader is None:
            previous = msgspec.structs.replace(previous, reader=self.reader, script=self.script)
        for name, old_value in msgspec.structs.asdict(previous).items():
            new_value = getattr(self, name)
            if new_value != old_value:
                return f"{name}={old_value!r}, but this run has {name}={new_value!r}"
        return None


class RunSettings(msgspec.Struct, frozen=True):
    """Everything besides the image that a result depends on. The device is not included.

    Attributes:
        models: The models, and the forced direction, script and layout.
        keywords: The keywords to search for, or None.
        version: Estampage's version.
    """

    models: ModelSettings
    keywords: tuple[str, ...] | None = None
    version: str = VERSION


def identify_model(name_or_path: str | Path) -> str:
    """Return `NAME@HASH` for a model on disk, so that retraining changes it, or else its name."""
    path = Path(name_or_path)
    if not path.exists():
        return str(name_or_path)
    if path.is_file():
        file_paths = [path]
    elif (path / WEIGHTS_FILE).is_file():  # the ONNX graphs are derived from the weights
        file_paths = [path / name for name in (CONFIG_FILE, WEIGHTS_FILE, LANGUAGE_FILE)]
    else:
        file_paths = sorted(path.glob("[!.]*"))
    content_hash = hash_value(
        [compute_sha256(file_path) for file_path in file_paths if file_path.is_file()]
    )
    return f"{to_printable_name(path.resolve().name)}@{content_hash[:12]}"


def hash_value(value: object) -> str:
    """Return 32 hexadecimal digits that identify `value`, whose `repr` must be deterministic."""
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:32]

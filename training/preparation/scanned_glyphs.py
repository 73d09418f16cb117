"""Atlases of real glyphs: brush calligraphy, and scans of manuscripts, prints and rubbings."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import opencc

from estampage.files import read_text
from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.glyph_atlas import ATLAS_FONT_SIZE, write_glyph_atlas
from preparation.git_repository import GitRepository
from preparation.glyph_masks import crop_mask, scale_within_cell
from preparation.inputs import Inputs

HNG_REPOSITORY = "chise/hng-basic-data"
CALLIGAN_REPOSITORY = "huangxinping/CalliGAN-tf-keras"
SEMI_CURSIVE_REPOSITORY = "kahxuan/chinese-calligraphy-recognition"
REPOSITORIES = (HNG_REPOSITORY, CALLIGAN_REPOSITORY, SEMI_CURSIVE_REPOSITORY)
SEMI_CURSIVE_ATLAS = "semi-cursive"
SCANNED_ATLASES = ("hng-0", "hng-1", "calligan-0", "calligan-1", SEMI_CURSIVE_ATLAS)

HNG_GLYPH_PATTERN = r"([^/]+)/glyphs/BMP/[a-z]*(\d{4})[a-z]?\.bmp"  # source, card number
AMBIGUOUS_CHARACTERS = "后里面发么于只"  # simplified forms of several traditional characters
STROKE_THRESHOLD = 110
MIN_MASK_AREA = 30  # pixels
GLYPH_SIZES = range(33, 40)  # pixels on the longer side, used in turn

LabeledBlob = tuple[str, str]  # blob id, character


def build_scanned_glyphs(inputs: Inputs, output_directory: Path) -> None:
    """Write the atlases in `SCANNED_ATLASES`."""
    alphabet = set(read_text(inputs.data_directory / "chinese/alphabet.txt"))
    hng = inputs.open_repository(HNG_REPOSITORY)
    calligan = inputs.open_repository(CALLIGAN_REPOSITORY, "d32870362")
    semi_cursive = inputs.open_repository(SEMI_CURSIVE_REPOSITORY, "3f5f5af8f")

    def write_atlas(
        name: str,
        repository: GitRepository,
        blobs: Sequence[LabeledBlob],
        convert_to_mask: Callable[[Mask], Mask],
    ) -> None:
        included_blobs = [blob for blob in blobs if inputs.includes_ideograph(blob[1])]
        glyphs = _decode_glyphs(repository, inputs.apply_limit(included_blobs), convert_to_mask)
        write_glyph_atlas(output_directory / f"{name}.webp", glyphs)

    write_atlas(SEMI_CURSIVE_ATLAS, semi_cursive, _list_semi_cursive(semi_cursive), np.asarray)
    for name, repository, all_blobs, convert_to_mask in (
        ("hng", hng, _list_hng(hng), _normalize_scan),
        ("calligan", calligan, _list_calligan(calligan), _extract_calligan_target),
    ):
        blobs = sorted(
            (blob for blob in all_blobs if blob[1] in alphabet), key=lambda blob: blob[1]
        )
        for part in (0, 1):  # one atlas would approach WebP's maximum height
            write_atlas(f"{name}-{part}", repository, blobs[part::2], convert_to_mask)


def _list_hng(repository: GitRepository) -> list[LabeledBlob]:
    """Label HNG's glyphs from each source's table, whose rows map a character to a card number."""
    characters_by_card = {}
    for path, blob_id in repository.list_blobs(r".*/char-card-info_v\.5\.0\.csv").items():
        for line in repository.read_blob(blob_id).decode(errors="replace").splitlines():
            if row := re.match(r"[^,]*,([^,]),(\d{4})[a-z]?(,|$)", line):
                characters_by_card[path.split("/")[0], row[2]] = row[1]
    to_taiwan_forms = opencc.OpenCC("t2tw").convert
    blobs = []
    for path, blob_id in repository.list_blobs(HNG_GLYPH_PATTERN).items():
        (card,) = re.findall(HNG_GLYPH_PATTERN, path)
        if card in characters_by_card:
            blobs.append((blob_id, to_taiwan_forms(characters_by_card[card])))
    return blobs


def _list_calligan(repository: GitRepository) -> list[LabeledBlob]:
    blob_ids = repository.list_blobs(r".*with-paper/images/train/.*\.png")
    return [(blob_id, path.split("/")[-1].split("_")[1]) for path, blob_id in blob_ids.items()]


def _list_semi_cursive(repository: GitRepository) -> list[LabeledBlob]:
    """Label glyphs by directory. The names are simplified, but most glyphs are traditional."""
    to_taiwan_forms = opencc.OpenCC("s2tw").convert
    return [
        (blob_id, to_taiwan_forms(character))
        for path, blob_id in repository.list_blobs(r".*_clean/.*\.png").items()
        if (character := path.split("/")[-2]) not in AMBIGUOUS_CHARACTERS
    ]


def _decode_glyphs(
    repository: GitRepository, blobs: Sequence[LabeledBlob], convert_to_mask: Callable[[Mask], Mask]
) -> list[tuple[str, Glyph]]:
    """Decode, crop and scale glyph images, skipping those that are undecodable or blank."""
    glyphs: list[tuple[str, Glyph]] = []
    contents = repository.read_blobs(blob_id for blob_id, _ in blobs)
    for (_, character), content in zip(blobs, contents, strict=True):
        encoded = np.frombuffer(content, np.uint8)
        image = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE) if content else None
        if image is None:
            continue
        mask, _ = crop_mask(convert_to_mask(np.asarray(image)), STROKE_THRESHOLD)
        if mask.size > MIN_MASK_AREA:
            size = GLYPH_SIZES[len(glyphs) % len(GLYPH_SIZES)]
            mask = scale_within_cell(mask, size / max(mask.shape))
            glyphs.append((character, Glyph(mask, left=0, top=0, advance=ATLAS_FONT_SIZE)))
    return glyphs


def _extract_calligan_target(image: Mask) -> Mask:
    """Invert the calligraphic half of a pair of 256-pixel images; the left half is a font."""
    return 255 - image[:, 256:]


def _normalize_scan(image: Mask) -> Mask:
    """Resize a scan of dark strokes to 72 pixels, and map its intensities to coverage."""
    scale = 72 / max(image.shape)
    resized = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    stroke_intensity, background_intensity = np.quantile(np.asarray(resized), (0.04, 0.55))
    contrast = max(background_intensity - stroke_intensity, 20)
    return (255 * ((background_intensity - resized) / contrast).clip(0, 1)).astype(np.uint8)

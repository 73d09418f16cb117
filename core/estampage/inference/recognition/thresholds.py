"""The fitted thresholds of page-level reading. `evaluation/page_decisions.py` scores changes."""

import msgspec


class ReadingThresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Thresholds on evidence, from 0 to 1; see `compute_line_evidence`.

    Attributes:
        confident_evidence: At or above this, no other script or rotation is tried.
        max_wrong_script_evidence: Likewise, for another script and another rotation at once.
        doubtful_evidence_ratio: A line below this fraction of its page's evidence is tried in
            other rotations.
        min_rotated_line_evidence: What a line needs to have another rotation than its page.
        min_rotated_chinese_evidence: What a rotated Chinese page needs.
        min_rotated_latin_evidence: What a rotated Latin page needs.
        min_foreign_evidence: What overrules a model that finds a page's script unknown.
        rotation_margin: By how much a rotated page must exceed an upright one.
        line_margin: By how much the first line that differs from its page must exceed it.
        length_margin: Added to every margin after division by the length in line thicknesses, so
            that short text needs a larger difference.
        max_mirror_evidence: A faint line below this may be show-through.
        min_mirror_evidence: What show-through needs in mirror image.
        mirror_margin: By how much show-through must read better in mirror image.
        min_page_evidence: Below this, a page is in an unknown script or has no text.
        min_line_evidence_ratio: A line below this fraction of its page's evidence is unreadable.
        max_unknown_fraction: A line with more `UNREADABLE` letters is in an unknown script.
        certain_confidence: A line of this confidence is kept whatever its evidence.
    """

    confident_evidence: float = 0.6
    max_wrong_script_evidence: float = 0.4
    doubtful_evidence_ratio: float = 0.8
    min_rotated_line_evidence: float = 0.75
    min_rotated_chinese_evidence: float = 0.6
    min_rotated_latin_evidence: float = 0.38
    min_foreign_evidence: float = 0.25
    rotation_margin: float = 0.1
    line_margin: float = 0.15
    length_margin: float = 0.4
    max_mirror_evidence: float = 0.75
    min_mirror_evidence: float = 0.4
    mirror_margin: float = 0.1
    min_page_evidence: float = 0.08
    min_line_evidence_ratio: float = 0.1
    max_unknown_fraction: float = 0.4
    certain_confidence: float = 0.8

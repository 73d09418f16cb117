"""The transcriptions in a project that a person has verified."""

from estampage.projects.project import Project
from estampage.projects.records import ProjectImage
from estampage.results import UNREADABLE, Region


def list_verified_regions(project: Project, image: ProjectImage) -> list[Region]:
    """Return the lines and words of `image` whose complete text a person typed or accepted.

    The status "checked" accepts every region of an image.
    """
    is_checked = image.status == "checked"
    stored = project.get_stored_result(image.id) if image.has_correction or is_checked else None
    if stored is None:
        return []
    accepted_indices = set(stored.accepted)
    return [
        region
        for index, region in enumerate(stored.result.regions)
        if (is_checked or index in accepted_indices or region.confidence is None)
        and region.level != "character"
        and region.text
        and UNREADABLE not in region.text
    ]

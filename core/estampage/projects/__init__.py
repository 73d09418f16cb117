"""Projects: the SQLite store of images, results and corrections, and search over it."""

from estampage.projects.image_files import compute_image_id
from estampage.projects.project import (
    Project,
    get_default_project_directory,
    is_project,
    open_project,
)
from estampage.projects.records import (
    STATUSES,
    ArchivedCorrection,
    Correction,
    CorrectionExistsError,
    ProjectImage,
    RevisionConflictError,
    Status,
    StoredResult,
    UnknownImageError,
)
from estampage.projects.searcher import Searcher
from estampage.projects.sources import iterate_results

__all__ = [
    "STATUSES",
    "ArchivedCorrection",
    "Correction",
    "CorrectionExistsError",
    "Project",
    "ProjectImage",
    "RevisionConflictError",
    "Searcher",
    "Status",
    "StoredResult",
    "UnknownImageError",
    "compute_image_id",
    "get_default_project_directory",
    "is_project",
    "iterate_results",
    "open_project",
]

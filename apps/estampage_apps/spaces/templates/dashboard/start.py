"""Entry point of the dashboard's Docker Space."""

import os
from pathlib import Path

from estampage_apps.dashboard.server import LOOPBACK_HOST, DashboardPaths, serve_dashboard

SPACE_DIRECTORY = Path(__file__).parent

serve_dashboard(
    DashboardPaths(
        run_directories=(str(SPACE_DIRECTORY / "runs"),),
        data_directories=(str(SPACE_DIRECTORY / "data"),),
        flags_path=str(Path.home() / "flags.json"),
    ),
    host=os.environ.get("HOST", LOOPBACK_HOST),
    port=int(os.environ.get("PORT", "7860")),
    open_browser=False,
)

"""Explore scores, ablations and failure cases in a browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from estampage.cli.options import add_runs_option, parse_existing_directory
from estampage_apps.commands.options import add_server_options


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage dashboard` on `parser`."""
    parser.add_argument(
        "--data",
        action="append",
        default=[],
        type=parse_existing_directory,
        metavar="DIR",
        help="the labeled datasets, so that failures can be drawn on their images",
    )
    add_runs_option(parser, "also show the runs that `evaluate --store` wrote here")
    parser.add_argument(
        "--flags",
        type=Path,
        metavar="FILE",
        help="where flagged cases are stored (default: ./estampage-flags.json if it exists, "
        "otherwise a file in your user data directory)",
    )
    add_server_options(parser, first_port=8501)


def run_command(options: Namespace) -> int:
    """Serve the dashboard with the parsed `options` until it is stopped, then return 0."""
    from estampage.evaluation.runs.flags import get_default_flags_path
    from estampage_apps.dashboard.server import DashboardPaths, serve_dashboard

    paths = DashboardPaths(
        run_directories=tuple(map(str, options.runs)),
        data_directories=tuple(map(str, options.data)),
        flags_path=str(options.flags or get_default_flags_path()),
    )
    serve_dashboard(paths, port=options.port, open_browser=not options.no_browser)
    return 0

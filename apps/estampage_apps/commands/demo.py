"""Compare models and transcribe a collection in a browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from estampage.cli.options import add_device_option, parse_existing_directory
from estampage_apps.commands.options import add_server_options


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage demo` on `parser`."""
    storage = parser.add_mutually_exclusive_group()
    storage.add_argument(
        "--project",
        type=Path,
        metavar="DIR",
        help="open or create this project (default: one in your data directory)",
    )
    storage.add_argument(
        "--shared",
        action="store_true",
        help="give each visitor an isolated, temporary project, for a server that others use",
    )
    parser.add_argument(
        "--examples",
        type=parse_existing_directory,
        metavar="DIR",
        help="offer these images as examples",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="also offer this model: a directory, or OWNER/NAME",
    )
    parser.add_argument(
        "--read-with", action="append", default=[], metavar="DIR", help="also offer this reader"
    )
    add_device_option(parser)
    add_server_options(parser, first_port=7860)


def run_command(options: Namespace) -> int:
    """Serve the demo with the parsed `options` until it is stopped, then return 0."""
    from estampage.projects import open_project
    from estampage_apps.demo.app import serve_demo

    project = None if options.shared else open_project(options.project)
    if project:
        print(f"Project: {project.directory}")
    serve_demo(
        options.model,
        project=project,
        readers=options.read_with,
        device=options.device,
        examples_directory=options.examples,
        port=options.port,
        open_browser=not options.no_browser,
    )
    return 0

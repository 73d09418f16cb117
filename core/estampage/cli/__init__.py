"""The `estampage` command-line interface.

A command is a module that implements `Command`. Besides the built-in commands, any module that is
registered in the entry-point group `estampage.commands` is one; the apps add theirs that way.
A command imports its heavy libraries only in `run_command`, so that start-up stays fast.
"""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Protocol, cast

from estampage.errors import EstampageError
from estampage.version import VERSION

# The names of modules of this package.
BUILTIN_COMMANDS = (
    "ablate",
    "detect",
    "evaluate",
    "export",
    "fill",
    "label",
    "search",
    "synthesize",
    "train",
)
ENTRY_POINT_GROUP = "estampage.commands"
EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as shells report it


class Command(Protocol):
    """The interface of a command module. The module's docstring is its help line."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Declare the command's arguments on `parser`."""

    def run_command(self, options: Namespace) -> int:
        """Run the command with the parsed `options` and return its exit code."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command.

    Args:
        arguments: The command line without the program name. Defaults to `sys.argv[1:]`.

    Returns:
        The command's exit code; `EXIT_FAILURE` if it raises `EstampageError` or `OSError`, whose
        message goes to stderr; or `EXIT_INTERRUPTED` after Ctrl+C.

    Raises:
        SystemExit: If `arguments` are invalid (code 2), or after `--help` or `--version`.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    # A built-in command starts without the others, or a scan of every installed distribution.
    if arguments and arguments[0] in BUILTIN_COMMANDS:
        commands = _import_builtin_commands(arguments[:1])
    else:
        commands = _load_registered_commands() | _import_builtin_commands(BUILTIN_COMMANDS)
    options = _build_parser(commands).parse_args(arguments)

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):  # the console's encoding may lack Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return commands[options.command].run_command(options)
    except (EstampageError, OSError) as error:
        print(f"estampage: {error}", file=sys.stderr)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _import_builtin_commands(names: Sequence[str]) -> dict[str, Command]:
    return {name: cast(Command, import_module(f"{__name__}.{name}")) for name in names}


def _load_registered_commands() -> dict[str, Command]:
    from importlib.metadata import entry_points

    return {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _build_parser(commands: Mapping[str, Command]) -> ArgumentParser:
    parser = ArgumentParser("estampage", description="Find and read text on heritage objects.")
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in sorted(commands.items()):
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
    return parser

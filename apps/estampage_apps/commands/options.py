"""Options that the commands of both apps share."""

from argparse import ArgumentParser, ArgumentTypeError

MAX_PORT = 65535


def add_server_options(parser: ArgumentParser, first_port: int) -> None:
    """Add `--port` and `--no-browser`.

    Args:
        parser: The command's parser.
        first_port: The port at which the app's server starts its search, for the help text.
    """
    parser.add_argument(
        "--port",
        type=_parse_port,
        help=f"default: the first free port from {first_port}",
    )
    parser.add_argument("--no-browser", action="store_true", help="don't open a browser")


def _parse_port(value: str) -> int:
    if not value.isdecimal() or not 1 <= int(value) <= MAX_PORT:
        raise ArgumentTypeError(f"{value} is not a TCP port, from 1 to {MAX_PORT}")
    return int(value)

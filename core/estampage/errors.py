"""Exceptions for invalid user input. Their messages are displayed to the user verbatim."""


class EstampageError(Exception):
    """A file, model or setting is invalid. The base class of Estampage's exceptions.

    Example:
        >>> try:
        ...     estampage.read_result("missing.json")
        ... except estampage.EstampageError as error:
        ...     print(error)
        missing.json: No such file or directory
    """


class ImageError(EstampageError):
    """An image is missing, damaged, too large or in an unsupported format.

    Example:
        >>> try:
        ...     estampage.load_image("missing.jpg")
        ... except estampage.ImageError as error:
        ...     print(error)
        missing.jpg: No such file or directory
    """

"""URL detection, separate from `download` so that a run on local files does not import urllib3."""


def is_http_url(name: str) -> bool:
    """Return whether `name` starts with the `http` or the `https` scheme."""
    return name.lower().startswith(("http://", "https://"))

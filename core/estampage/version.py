"""The release's number. A Space runs a copy of the source, which has no installed metadata."""

VERSION = "0.4.1"

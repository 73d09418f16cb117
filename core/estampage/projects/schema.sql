-- Format version 1. A change needs a new FORMAT_VERSION and a migration in database.py.

CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    path TEXT NOT NULL, -- relative to the project directory
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE, -- the name, without case or Unicode normalization form
    byte_count INTEGER NOT NULL
);

-- Large values have their own tables, so that listing the images reads few pages.
CREATE TABLE images (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    sha256 TEXT NOT NULL REFERENCES files,
    name TEXT NOT NULL,
    original_name TEXT NOT NULL,
    file TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    credit TEXT NOT NULL,
    accession TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'in-progress', 'checked')),
    revision INTEGER NOT NULL,
    confidence REAL,
    region_count INTEGER NOT NULL DEFAULT 0,
    accepted_count INTEGER NOT NULL DEFAULT 0,
    has_result INTEGER NOT NULL DEFAULT 0,
    has_correction INTEGER NOT NULL DEFAULT 0,
    content_version TEXT NOT NULL DEFAULT '' -- random; replaced by every write to the image
);
CREATE INDEX images_by_file ON images (sha256);

CREATE TABLE results (
    image_id TEXT PRIMARY KEY REFERENCES images (id) ON DELETE CASCADE,
    json BLOB NOT NULL
);

CREATE TABLE corrections (
    image_id TEXT PRIMARY KEY REFERENCES images (id) ON DELETE CASCADE,
    json BLOB NOT NULL
);

-- No foreign key: the archive outlives a removed image, whose ID is the same if it is added again.
CREATE TABLE archived_corrections (
    id INTEGER PRIMARY KEY,
    image_id TEXT NOT NULL,
    archived_at REAL NOT NULL,
    json BLOB NOT NULL
);
CREATE INDEX archived_corrections_by_image ON archived_corrections (image_id);

-- Revisions continue after a removed image is added again, so that an old one never matches.
CREATE TABLE removed_images (id TEXT PRIMARY KEY, revision INTEGER NOT NULL);

CREATE TABLE artifacts (
    image_id TEXT NOT NULL REFERENCES images (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (image_id, key)
);
CREATE INDEX artifacts_by_key ON artifacts (key);

CREATE TABLE settings (key TEXT PRIMARY KEY, json BLOB NOT NULL);

CREATE TABLE changes (change_count INTEGER NOT NULL);
INSERT INTO changes VALUES (0);
CREATE TRIGGER count_inserts AFTER INSERT ON images
    BEGIN UPDATE changes SET change_count = change_count + 1; END;
CREATE TRIGGER count_updates AFTER UPDATE ON images
    BEGIN UPDATE changes SET change_count = change_count + 1; END;
CREATE TRIGGER count_deletes AFTER DELETE ON images
    BEGIN UPDATE changes SET change_count = change_count + 1; END;

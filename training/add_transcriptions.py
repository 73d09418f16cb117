"""Add the texts in `transcriptions.tsv` to a COCO file's untranscribed regions, by annotation id.

The texts are model-labeled: a vision-language model transcribed the inscriptions' training lines,
and no person has checked them.
"""

import argparse
import json
from pathlib import Path

from estampage.files import get_relative_name, read_text, write_json

TRANSCRIPTIONS_PATH = Path(__file__).with_name("transcriptions.tsv")


def add_transcriptions(labels_path: Path, output_path: Path) -> None:
    """Copy the COCO file `labels_path` to `output_path`, with texts and image paths updated."""
    texts_by_id = dict(line.split("\t") for line in read_text(TRANSCRIPTIONS_PATH).splitlines())
    coco = json.loads(read_text(labels_path))
    for image in coco["images"]:
        image_path = labels_path.parent / image["file_name"]
        image["file_name"] = get_relative_name(image_path, output_path.parent)
    for annotation in coco["annotations"]:
        annotation["text"] = annotation.get("text") or texts_by_id.get(str(annotation["id"]))
    write_json(output_path, coco, indent=-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the COCO file to read")
    parser.add_argument("out", type=Path, help="a new COCO file")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists")
    add_transcriptions(options.labels, options.out)

"""Segment lines with kraken's default settings, and write them as COCO results.

Run this in a separate environment with `pip install kraken`, whose pins conflict with Estampage's.
"""

import argparse
import json
import os
from pathlib import Path

from kraken.configs import SegmentationInferenceConfig
from kraken.tasks import SegmentationTaskModel
from PIL import Image


def main() -> None:
    """Segment every image of the COCO file on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a COCO file that lists the images")
    parser.add_argument("output", type=Path, help="the results file to write")
    options = parser.parse_args()

    model = SegmentationTaskModel.load_model()
    config = SegmentationInferenceConfig(num_threads=os.cpu_count())  # the default is one thread
    predictions = []
    for image_entry in json.loads(options.labels.read_bytes())["images"]:
        image = Image.open(options.labels.parent / image_entry["file_name"])
        for line in model.predict(image, config).lines:
            if line.boundary:
                coordinates = [int(value) for point in line.boundary for value in point]
                predictions.append({"image_id": image_entry["id"], "segmentation": [coordinates]})
    options.output.write_text(json.dumps(predictions), encoding="utf-8")


if __name__ == "__main__":
    main()

import random
import subprocess
import sys
import time

from estampage.projects import open_project

KILL_COUNT = 10
MIN_EDITS_PER_PROCESS = 10
MAX_KILL_DELAY_SECONDS = 0.01
# Writes each revision's number as the text and accession number, and prints it once saved.
WRITER_SCRIPT = """
import sys
from estampage.projects import Correction, open_project
from estampage.results import Region

project = open_project(sys.argv[1])
[image] = project.list_images()
polygon = (0, 0), (9, 0), (9, 9), (0, 9)
while True:
    text = str(image.revision + 1)
    regions = [Region(polygon, 1, "line", "left-to-right", line) for line in (text, "x" * 10_000)]
    correction = Correction("dra-net", tuple(regions))
    image = project.edit_image(image.id, image.revision, correction=correction, accession=text)
    sys.stdout.write(f"{image.revision}\\n")
    sys.stdout.flush()
"""


def test_sigkill_loses_no_saved_edit(tmp_path, write_image):
    directory, generator = tmp_path / "project", random.Random(0)
    with open_project(directory) as project:
        [image] = project.add_images(write_image("page.png", 0))

    command = [sys.executable, "-c", WRITER_SCRIPT, directory]
    for _ in range(KILL_COUNT):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            try:
                revisions = [int(writer.stdout.readline()) for _ in range(MIN_EDITS_PER_PROCESS)]
                with open_project(directory) as reader:
                    image, correction = reader.get_work(image.id)
                assert correction.regions[0].text == str(image.revision)
                time.sleep(generator.uniform(0, MAX_KILL_DELAY_SECONDS))
            finally:
                writer.kill()
            revisions.extend(map(int, writer.stdout))

        with open_project(directory) as project:
            image, correction = project.get_work(image.id)
        assert image.revision - revisions[-1] in (0, 1)  # 1: committed, but not yet reported
        assert correction.regions[0].text == image.accession == str(image.revision)

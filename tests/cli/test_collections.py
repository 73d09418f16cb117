"""`estampage detect` on collections: documents, IIIF manifests, interrupted runs and Ray."""

import json
import shutil
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from estampage import read_result
from estampage.datasets.label_set import read_labels

IMAGE_COUNT = 40
DETECT_COMMAND = (sys.executable, "-m", "estampage", "detect")
CANVAS_SIZE = {"width": 1250, "height": 1274}  # twice the size of the stele sample


@pytest.fixture
def photos_directory(tmp_path, stele_path):
    directory = tmp_path / "photos"
    directory.mkdir()
    for index in range(IMAGE_COUNT):
        shutil.copy(stele_path, directory / f"{index:02}.jpg")
    return directory


@pytest.fixture
def served_directory(tmp_path, stele_path):
    """An image file, and the same image at the path of an IIIF image service."""
    directory = tmp_path / "served"
    (directory / "service/full/max/0").mkdir(parents=True)
    shutil.copy(stele_path, directory / "service/full/max/0/default.jpg")
    shutil.copy(stele_path, directory / "碑 1.jpg")
    return directory


@pytest.fixture
def server_url(served_directory):
    handler = partial(SimpleHTTPRequestHandler, directory=served_directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def ray_cluster(monkeypatch):
    """A head node and two worker nodes, on loopback."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # The API server queries cloud providers' metadata addresses, even with usage statistics off.
    monkeypatch.setattr(Node, "start_api_server", lambda *_, **__: None)
    node_options = {"object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
    health_checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    head_options = {"num_cpus": 0, "_system_config": health_checks, **node_options}
    cluster = Cluster(initialize_head=True, head_node_args=head_options)
    worker_nodes = [cluster.add_node(num_cpus=1, **node_options) for _ in range(2)]
    yield cluster, worker_nodes
    cluster.shutdown()


def wait_for_results(output_directory, result_count, process):
    while len(list(output_directory.glob("*.json"))) < result_count:
        assert process.poll() is None, f"the process exited before writing {result_count} results"
        time.sleep(0.01)


def build_manifest(version, base_url, image_resources):
    canvases = []
    for index, resource in enumerate(image_resources):
        canvas = {"id": f"{base_url}/canvas/{index}", **CANVAS_SIZE}
        if version == 2:
            canvas["images"] = [{"resource": resource}]
        else:
            canvas["items"] = [{"items": [{"body": resource}]}]
        canvases.append(canvas)
    if version == 2:
        return {"@type": "sc:Manifest", "label": "碑 帖", "sequences": [{"canvases": canvases}]}
    return {"type": "Manifest", "label": {"zh": ["../碑 帖"]}, "items": canvases}


def test_each_page_gets_a_result_and_no_input_is_overwritten(run_detect, tmp_path, stele_path):
    page = Image.open(stele_path)
    for name in ("book.pdf", "book.tif"):
        page.save(tmp_path / name, save_all=True, append_images=[page.rotate(90, expand=True)])
    page.save(tmp_path / "single.pdf")
    original_content = (tmp_path / "single.pdf").read_bytes()
    arguments = (tmp_path, "--out", tmp_path, "--format=json", "--format=pdf", "--overwrite")
    assert run_detect(*arguments) == 0
    assert run_detect(*arguments) == 0
    image_names = {path.name: read_result(path).image for path in tmp_path.glob("*.json")}
    assert len(image_names) == 5  # the first run's PDFs are not inputs of the second
    assert image_names["book-0002.tif.json"] == "book.tif#page=2"
    assert (tmp_path / "single.pdf").read_bytes() == original_content
    assert sorted(image.width for image in read_labels(tmp_path)) == [625] * 3 + [637] * 2


def test_killed_run_resumes_without_rewriting_outputs(
    run_detect, photos_directory, tmp_path, capsys
):
    output_directory = tmp_path / "out"
    format_options = ("--format=json", "--format=page", "--format=coco")
    arguments = (photos_directory, "--out", output_directory, *format_options)
    with subprocess.Popen([*DETECT_COMMAND, *arguments, "--device", "cpu"]) as process:
        wait_for_results(output_directory, 6, process)
        process.kill()
    (output_directory / "00.json").write_text("corrected")
    (output_directory / "01.page.xml").unlink()
    modified_times = {path: path.stat().st_mtime_ns for path in output_directory.glob("0[0-4].*")}

    assert run_detect(*arguments) == 0
    assert f"Images done: {IMAGE_COUNT} of {IMAGE_COUNT}" in capsys.readouterr().out
    assert {path: path.stat().st_mtime_ns for path in modified_times} == modified_times
    assert len(list(output_directory.iterdir())) == 2 * IMAGE_COUNT + 2  # with .estampage
    coco_images = read_labels(output_directory / "coco.json")
    assert [image.path for image in coco_images] == sorted(photos_directory.iterdir())


@pytest.mark.parametrize("version", [2, 3])
def test_iiif_manifest_images_are_downloaded_and_processed(
    run_detect, served_directory, server_url, tmp_path, capsys, detector, stele_path, version
):
    service = {"id": f"{server_url}/service", "type": "ImageService3"}
    image_resources = [
        {"@id": f"{server_url}/碑 1.jpg"},
        {"id": f"{server_url}/small.jpg", "service": [service]},
        {"id": f"{server_url}/missing.jpg"},
        {"id": stele_path.as_uri()},
    ]
    manifest = build_manifest(version, server_url, image_resources)
    (served_directory / "manifest").write_text(json.dumps(manifest))
    output_directory = tmp_path / "out"

    options = ("--out", output_directory, "--format=json", "--format=iiif")
    assert run_detect(f"{server_url}/manifest", *options) == 1
    errors = capsys.readouterr().err
    assert "missing.jpg: HTTP Error 404" in errors
    assert "only http and https" in errors
    expected_regions = detector.detect(stele_path).regions
    result_paths = output_directory.glob("碑-帖/000?.json")
    assert [read_result(path).regions for path in result_paths] == [expected_regions] * 2
    annotation_page = json.loads((output_directory / "碑-帖/0002.iiif.json").read_bytes())
    target = annotation_page["items"][0]["target"]
    assert target["source"] == f"{server_url}/canvas/1"
    expected_canvas_x = 2 * expected_regions[0].points[:, 0].min()
    assert target["selector"][1]["value"].startswith(f"xywh={expected_canvas_x:.0f},")


def test_iiif_collection_is_processed_by_manifest(
    run_detect, served_directory, server_url, tmp_path
):
    manifest = build_manifest(3, server_url, [None, {"id": f"{server_url}/碑 1.jpg"}])
    collection = {"type": "Collection", "label": "All", "items": [{"id": f"{server_url}/member"}]}
    (served_directory / "member").write_text(json.dumps(manifest))
    (served_directory / "collection").write_text(json.dumps(collection))
    assert run_detect(f"{server_url}/collection", "--out", tmp_path / "out") == 0
    assert [path.name for path in tmp_path.glob("out/All/碑-帖/*.json")] == ["0002.json"]


def test_url_that_is_not_a_manifest_is_reported(run_detect, server_url, tmp_path, capsys):
    assert run_detect(f"{server_url}/碑 1.jpg", "--out", tmp_path / "out") == 1
    assert "not an IIIF manifest" in capsys.readouterr().err


def test_ray_run_completes_after_worker_failure(
    ray_cluster, photos_directory, tmp_path, detector, stele_path
):
    cluster, worker_nodes = ray_cluster
    options = ("--out=out", "--format=json", "--format=coco", "--ray", cluster.address)
    command = [*DETECT_COMMAND, photos_directory.name, *options]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_for_results(tmp_path / "out", 10, process)
        cluster.remove_node(worker_nodes[0], allow_graceful=False)
        assert process.wait(timeout=200) == 0
    distinct_regions = {read_result(path).regions for path in tmp_path.glob("out/??.json")}
    assert distinct_regions == {detector.detect(stele_path).regions}
    assert len(read_labels(tmp_path / "out/coco.json")) == IMAGE_COUNT

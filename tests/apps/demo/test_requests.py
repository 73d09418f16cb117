"""The handlers that save corrections, store thresholds and export, without a server."""

from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.projects import open_project
from estampage_apps.demo.comparison import ModelPrediction, PipelineOptions
from estampage_apps.demo.correction_requests import CorrectionView, SaveCorrectionRequest
from estampage_apps.demo.dispatch import RequestContext, handle_request
from estampage_apps.demo.download_requests import DownloadRequest
from estampage_apps.demo.image_requests import ThresholdRequest, ViewRequest
from estampage_apps.demo.sessions import Session
from estampage_apps.demo.status import build_status
from estampage_apps.demo.uploads import add_uploads

REGION = estampage.Region(((0, 0), (90, 0), (90, 9), (0, 9)), 0.6, "line", "left-to-right", "Anne")


@pytest.fixture
def image(session, tmp_path):
    """An image whose only model has found `REGION`."""
    Image.new("L", (100, 50)).save(tmp_path / "a.png")
    add_uploads(session, [tmp_path / "a.png"], "line")
    (image,) = session.images.values()
    result = estampage.Result(image="a.png", width=100, height=50, model="m", regions=(REGION,))
    prediction = ModelPrediction("m", "line", 0.5, result, result, (), 1.0, b"heatmap")
    options = PipelineOptions(("m",))
    session.store_predictions(image, options, [prediction], is_finished=True, preview_jpeg=b"p")
    return image


def send_request(session, request):
    return handle_request(RequestContext(None, session), request)


def save_text(session, image, text, expected_revision, **fields):
    view = CorrectionView("m", [replace(REGION, text=text)], accepted=[0], accession="E.7")
    request = SaveCorrectionRequest(image.id, session.project_id, expected_revision, view)
    return send_request(session, replace(request, **fields))


def download_json(session, image):
    with send_request(session, DownloadRequest([image.id], "json", False, "m")).file as file:
        return msgspec.json.decode(file.read(), type=estampage.Result)


def test_repeated_save_succeeds_and_stale_save_conflicts(session, image):
    response = save_text(session, image, "first", 0)
    assert (response.is_saved, response.revision, response.status) == (True, 1, "checked")
    assert save_text(session, image, "first", 0) == response
    assert not save_text(session, image, "second", 0).is_saved
    with pytest.raises(estampage.EstampageError, match="another project"):
        save_text(session, image, "second", 1, project_id="other")
    assert session.project.get_correction(image.id).regions[0].text == "first"
    assert save_text(session, image, "second", 1, is_overwrite=True).is_saved
    (archived,) = session.project.list_archived_corrections(image.id)
    assert archived.correction.regions[0].text == "first"


def test_reopened_project_has_same_status_and_view(session, image):
    save_text(session, image, "Agnès", 0)
    send_request(session, ThresholdRequest("m", 0.3))
    with closing(Session(open_project(session.project.directory))) as new_session:
        assert build_status(new_session) == build_status(session)
        view = send_request(new_session, ViewRequest(image.id))
    assert view == send_request(session, ViewRequest(image.id))
    assert (view.correction.regions[0].text, view.predictions[0].regions) == ("Agnès", (REGION,))


def test_search_and_download_follow_threshold_then_correction(session, image):
    assert [hit.text for hit in session.searcher.search("Anne")] == ["Anne"]
    send_request(session, ThresholdRequest("m", 0.9))
    assert session.searcher.search("Anne") == []
    result = download_json(session, image)
    assert (result.regions, result.status, result.accession) == ((), "new", None)
    save_text(session, image, "Agnès", 0)
    result = download_json(session, image)
    assert (result.regions[0].text, result.status, result.accession) == ("Agnès", "checked", "E.7")
    assert (result.accepted_indices, result.image_sha256) == ((0,), image.record.sha256)

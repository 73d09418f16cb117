import json

import pytest

from estampage.formats.iiif import encode_iiif
from estampage.formats.iiif_manifest import parse_presentation
from estampage.results import Canvas, Region, Result

CANVAS_ID = "https://example.org/canvas"
SERVICE_URL = "https://example.org/image"
LEVEL_1 = "http://iiif.io/api/image/2/level1.json"
SERVICE = {"@id": SERVICE_URL, "profile": LEVEL_1}
IMAGE = {"id": "https://example.org/small.jpg", "type": "Image", "service": SERVICE}
AUTH_SERVICE = {"@id": "https://example.org/login", "profile": "http://iiif.io/api/auth/1/login"}


def parse_annotations(*annotations):
    canvas = {"id": CANVAS_ID, "width": 1000, "height": 800, "items": [{"items": annotations}]}
    content = json.dumps({"type": "Manifest", "items": [canvas]}).encode()
    return parse_presentation(content, "manifest").canvases[0]


def create_limited_service(**limits):
    return {"@id": SERVICE_URL, "width": 4000, "height": 6000, "profile": [LEVEL_1, limits]}


@pytest.mark.parametrize(
    ("service", "expected_path"),
    [
        (SERVICE, "full/0/default"),
        ({"@id": f"{SERVICE_URL}/info.json"}, "full/0/default"),
        ([AUTH_SERVICE, {"id": SERVICE_URL, "type": "ImageService3"}], "max/0/default"),
        (
            {"@id": SERVICE_URL, "@context": "http://iiif.io/api/image/1/context.json"},
            "full/0/native",
        ),
        (
            {
                **SERVICE,
                "profile": "http://library.stanford.edu/iiif/image-api/1.1/compliance.html",
            },
            "full/0/native",
        ),
        ({**SERVICE, "profile": [LEVEL_1, {"maxWidth": 3000}]}, "max/0/default"),
        (create_limited_service(maxWidth=3000), "2000,/0/default"),
        (create_limited_service(maxWidth=3000, maxHeight=9000), "3000,/0/default"),
        (create_limited_service(maxArea=6_000_000), "2000,/0/default"),
        (create_limited_service(maxWidth=6000), "full/0/default"),
    ],
)
def test_image_url_follows_service_version_and_limits(service, expected_path):
    (image,) = parse_annotations({"body": {**IMAGE, "service": service}})
    assert image.url == f"{SERVICE_URL}/full/{expected_path}.jpg"


def test_image_with_only_an_auth_service_uses_its_id():
    (image,) = parse_annotations({"body": {**IMAGE, "service": [AUTH_SERVICE]}})
    assert image.url == IMAGE["id"]


@pytest.mark.parametrize(
    ("type_name", "key"), [("SpecificResource", "source"), ("oa:SpecificResource", "full")]
)
@pytest.mark.parametrize(
    ("selector", "expected_path"),
    [
        (None, "full/full/0"),
        (
            {"@type": "iiif:ImageApiSelector", "region": "1,2,3,4", "rotation": "90"},
            "1,2,3,4/full/90",
        ),
        ({"type": "FragmentSelector", "value": "xywh=percent:0,0,50,100"}, "pct:0,0,50,100/full/0"),
    ],
)
def test_specific_resource_is_requested_as_painted(type_name, key, selector, expected_path):
    (image,) = parse_annotations({"body": {"type": type_name, key: IMAGE, "selector": selector}})
    assert image.url == f"{SERVICE_URL}/{expected_path}/default.jpg"


@pytest.mark.parametrize(
    "target",
    [
        f"{CANVAS_ID}#xywh=100,200,500,400",
        {"id": f"{CANVAS_ID}#t=0,5&xywh=percent:10,25,50,50"},
        {
            "source": CANVAS_ID,
            "selector": {"type": "FragmentSelector", "value": "xywh=100,200,500,400"},
        },
    ],
)
def test_annotations_are_mapped_into_target_region(target):
    (image,) = parse_annotations({"body": IMAGE, "target": target})
    assert image.canvas == Canvas(f"{CANVAS_ID}#xywh=100,200,500,400", 500, 400)
    region = Region(
        polygon=((10, 20), (50, 20), (50, 30), (10, 30)),
        score=1,
        direction="horizontal",
        level="line",
    )
    result = Result(
        image="a",
        width=250,
        height=200,
        model="m",
        regions=(region,),
        canvas=image.canvas,
    )
    encoded_target = json.loads(encode_iiif(result))["items"][0]["target"]
    assert encoded_target["source"] == CANVAS_ID
    assert encoded_target["selector"][1]["value"] == "xywh=120,240,80,20"


def test_only_painted_images_are_listed():
    images = parse_annotations(
        {"body": {"id": "https://example.org/a.mp3", "type": "Sound"}},
        {"body": IMAGE, "motivation": "commenting"},
        {"resource": {"@type": "oa:Choice", "default": "rdf:nil", "item": [IMAGE]}},
        {"body": {"type": "Choice", "items": [{"id": "first"}, {"id": "second"}]}},
    )
    assert [image.url for image in images] == [f"{SERVICE_URL}/full/full/0/default.jpg", "first"]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"body": IMAGE, "target": f"{CANVAS_ID}#xywh=1,2,3"}, "invalid fragment"),
        ({"body": {"id": "https://example.org/a.jpg#xywh=1,2,3,4"}}, "need an image service"),
        ({"body": {"type": "Image"}}, "'id' is missing"),
    ],
)
def test_invalid_annotation_fails_alone(annotation, message):
    invalid_image, valid_image = parse_annotations(annotation, {"body": IMAGE})
    assert message in invalid_image.error
    assert valid_image.error is None

import pytest

from estampage.publishing.open_images import is_open_license


@pytest.mark.parametrize(
    "license_text", ["CC0 1.0", "PD; A museum", "CC BY-SA 4.0; A photographer"]
)
def test_public_domain_and_attribution_licenses_are_open(license_text):
    assert is_open_license(license_text) is True


@pytest.mark.parametrize(
    "license_text",
    [
        "CC BY-NC 4.0",
        "CC BY-ND",
        "MIT (repo)",
        "PDF scan",
        None,
        "CC0 (may not cover the pictures)",
        "none stated for images (text CC BY-SA 3.0)",
    ],
)
def test_restricted_missing_and_uncertain_licenses_are_not_open(license_text):
    assert is_open_license(license_text) is False

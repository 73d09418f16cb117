from estampage.imaging.paths import find_images


def test_find_images_skips_hidden_and_non_image_files(tmp_path):
    for name in ("b.JPG", "sub/a.tif", "._b.JPG", ".cache/c.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / "b.JPG", tmp_path / "sub/a.tif"]

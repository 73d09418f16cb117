import pytest

from estampage import EstampageError
from estampage.synthesis.fonts import find_fonts


def test_find_fonts_rejects_directory_without_fonts(tmp_path):
    with pytest.raises(EstampageError, match="no Chinese font"):
        find_fonts(tmp_path)

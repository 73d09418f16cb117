"""Word documents."""

import io
from datetime import UTC, datetime

from estampage.formats.page_groups import PageGroup
from estampage.formats.serialization import format_creator
from estampage.formats.xml_utils import replace_invalid_characters
from estampage.layout.grouping import group_regions

MAX_PROPERTY_LENGTH = 255  # characters; Word's limit


def encode_docx(book: PageGroup) -> bytes:
    """Serialize `book` with a page per image, a paragraph per block and a break after each line."""
    import docx  # slow to import

    document = docx.Document()
    title = replace_invalid_characters(book.title)
    properties = document.core_properties
    properties.title = title[:MAX_PROPERTY_LENGTH]
    properties.author = ""
    properties.comments = replace_invalid_characters(format_creator(book.pages[0].result))[
        :MAX_PROPERTY_LENGTH
    ]
    properties.created = properties.modified = datetime.now(UTC)
    document.add_heading(title, level=0)
    heading_style = document.styles["Heading 1"]
    # `add_paragraph` scans the whole body, so paragraphs are inserted before the last one instead.
    last_paragraph = document.add_paragraph()
    for index, page in enumerate(book.pages):
        image_name = replace_invalid_characters(page.result.image)
        heading = last_paragraph.insert_paragraph_before(image_name, heading_style)
        heading.paragraph_format.page_break_before = index > 0
        for block in group_regions(page.result):
            text = "\n".join(line.text or "" for line in block.lines)
            last_paragraph.insert_paragraph_before(replace_invalid_characters(text))
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()

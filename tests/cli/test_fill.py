import re

import pytest
from PIL import Image, ImageDraw, ImageFont

from estampage.cli import main

LINES = ["Bronze bowl with a lotus border", "Found under the old bridge", "Gift of the council"]
# In each template, square brackets mark what the command adds. "C" stands for a confidence.
PAGE_TEMPLATE = """<?xml version='1.0' encoding='UTF-8'?>
<!-- a comment --><pc:PcGts xmlns:pc="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
<pc:Page imageFilename="label.png" imageWidth="700" imageHeight="260">
 <pc:ImageRegion id="seal" custom="structure {type:seal;}"/>
 <pc:TextRegion id="r">
  <pc:TextLine id="none"/>
  <pc:TextLine id="b"><pc:Baseline points="25,137 560,137"/>\
[<pc:TextEquiv conf="C"><pc:Unicode>Found under the old bridge</pc:Unicode></pc:TextEquiv>]\
<pc:TextStyle bold="true"/></pc:TextLine>
  <pc:TextLine id="a"><pc:Coords points="25,30 640,30 640,80 25,80"/>\
<pc:TextEquiv[ conf="C"]><pc:Unicode>[Bronze bowl with a lotus border]</pc:Unicode></pc:TextEquiv>\
</pc:TextLine>
  <pc:TextLine id="c"><pc:Coords points="25,170 400,170 400,220 25,220"/>\
<pc:TextEquiv><pc:Unicode>typed by the user</pc:Unicode></pc:TextEquiv></pc:TextLine>
 </pc:TextRegion>
</pc:Page></pc:PcGts>"""
ALTO_TEMPLATE = """<?xml version='1.0' encoding='ISO-8859-1'?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">
<Description><MeasurementUnit>mm10</MeasurementUnit></Description>
<Tags><OtherTag ID="t" LABEL="légende"/></Tags><Layout><Page WIDTH="1400" HEIGHT="520"><TextBlock>
 <TextLine TAGREFS="t" HPOS="50" VPOS="60" WIDTH="1230" HEIGHT="100">\
<String ID="s" CONTENT="[Bronze bowl with a lotus border]"[ WC="C"]/></TextLine>
 <TextLine HPOS="50" VPOS="200" WIDTH="1070" HEIGHT="100"> \
[<String HPOS="50" VPOS="200" WIDTH="1070" HEIGHT="100" CONTENT="Found under the old bridge" \
WC="C"/>]</TextLine>
 <TextLine HPOS="50" VPOS="340" WIDTH="750" HEIGHT="100"><String CONTENT="typed"/></TextLine>
</TextBlock></Page></Layout></alto>"""
ADDITION_PATTERN = r"\[(.*?)\]"
TEMPLATES = {"label.page.xml": PAGE_TEMPLATE, "alto/label.xml": ALTO_TEMPLATE}


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "in" / "alto").mkdir(parents=True)
    image = Image.new("RGB", (700, 260), "white")
    for index, line in enumerate(LINES):
        position = (30, 30 + 70 * index)
        ImageDraw.Draw(image).text(position, line, "black", ImageFont.load_default(40))
    image.save(tmp_path / "in" / "label.png")
    for name, template in TEMPLATES.items():
        content = re.sub(ADDITION_PATTERN, "", template)
        (tmp_path / "in" / name).write_text(content, encoding="latin-1")
    return tmp_path / "in"


def test_empty_lines_are_filled_and_the_rest_is_kept(input_directory, tmp_path, capsys):
    (input_directory / "other.xml").write_text(PAGE_TEMPLATE.partition(" <pc:ImageRegion")[0])
    arguments = ["fill", str(input_directory), "--out", str(tmp_path / "out"), "--device", "cpu"]
    assert main(arguments) == 1
    output = capsys.readouterr()
    assert "Files done: 2 of 3. Lines filled: 4." in output.out
    assert "other.xml: no element found" in output.err
    for name, template in TEMPLATES.items():
        content = (tmp_path / "out" / name).read_text(encoding="latin-1")
        expected_content = re.sub(ADDITION_PATTERN, r"\1", template)
        assert re.sub(r'(conf|WC)="[01]\.\d+"', r'\1="C"', content) == expected_content


def test_input_is_not_replaced_without_overwrite(input_directory, capsys):
    assert main(["fill", str(input_directory), "--out", str(input_directory)]) == 1
    assert "outputs that exist: 2" in capsys.readouterr().err

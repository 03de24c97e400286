import pytest
from PIL import ImageFont

from kortspel.drawing.picture import FONT_FILE


@pytest.mark.parametrize("sign", "♠♥♦♣åäöÅÄÖ❖▶●…")
def test_the_shipped_font_has_every_sign_that_pictures_need(sign):
    font = ImageFont.truetype(FONT_FILE, 24)
    missing_sign = bytes(font.getmask("\U0010ffff"))
    assert bytes(font.getmask(sign)) != missing_sign

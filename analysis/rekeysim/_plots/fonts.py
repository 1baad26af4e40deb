"""Letters that the default font lacks, as in a site's Japanese name."""

from functools import cache

from matplotlib import font_manager
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.text import Text

_DEFAULT = "DejaVu Sans"


def drawable(text: str) -> str:
    """A letter that no installed font has becomes its code, since empty boxes would all look alike."""
    return "".join(each if each.isascii() or _family(each) else f"<{ord(each):X}>" for each in text)


def add_fonts(figure: Figure) -> Figure:
    for text in figure.findobj(Text):
        families = {_family(each) for each in text.get_text() if not each.isascii()} - {_DEFAULT, ""}
        if families:
            # Beside a formula, matplotlib takes all letters from the first font.
            fonts = sorted(families)
            text.set_fontfamily([*fonts, _DEFAULT] if is_math_text(text.get_text()) else [_DEFAULT, *fonts])
    return figure


@cache
def _family(letter: str) -> str:
    upright = (f for f in font_manager.fontManager.ttflist if f.style == "normal" and f.weight == 400)
    # The Last Resort font has a box for every letter.
    names = sorted({font.name for font in upright if not font.name.startswith("Last Resort")})
    return next((name for name in (_DEFAULT, *names) if ord(letter) in _letters(name)), "")


@cache
def _letters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())

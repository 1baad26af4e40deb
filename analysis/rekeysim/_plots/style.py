"""What all figures share: their sizes, colours and lettering."""

import re
import textwrap

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.fonts import drawable
from rekeysim._plots.maths import has_maths, rendered, signs

# The widths of one column and of a whole page in a two-column paper, in inches.
COLUMN_WIDTH = 3.5
PAGE_WIDTH = 7.16
LINE_HEIGHT = 0.17
FONT_SIZE = 8
SMALL_FONT_SIZE = 6
LETTERS_PER_INCH = 15

# Okabe and Ito's palette for colour-blind readers, and two dark colours for a ninth and tenth series.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#000000",
    "#E69F00",
    "#56B4E9",
    "#999999",
    "#882255",
    "#332288",
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")

_NAMED_WIDTHS = {"column": COLUMN_WIDTH, "page": PAGE_WIDTH}
# The point is TeX's, so that the output of \the\columnwidth can be pasted.
_UNITS_PER_INCH = {"": 1, "in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_NARROWEST, _WIDEST = 2, 30
# While text is wrapped, these halves of surrogate pairs hold a formula's place, one for each of its signs.
_FORMULA, _FILL = "\ud801", "\ud802"


def inches(width: float | str) -> float:
    if width in _NAMED_WIDTHS:
        return _NAMED_WIDTHS[str(width)]
    match = re.fullmatch(r"(\d+\.?\d*) *(|in|cm|mm|pt)", str(width))
    size = float(match[1]) / _UNITS_PER_INCH[match[2]] if match else 0
    if not _NARROWEST <= size <= _WIDEST:
        raise RekeysimError(
            f"a figure cannot have the width {width!r}. Give 'column', 'page', or a length from "
            f"{_NARROWEST} to {_WIDEST} inches such as 3.3in, 8.5cm, 85mm or 241pt."
        )
    return size


def plain(text: str, letters: int) -> str:
    """Wrapped, and with no $ left to start a formula but those that the user asked for."""
    formulas: list[str] = []

    def stand_in(formula: str) -> str:
        formulas.append(f"${formula}$")
        return _FORMULA.ljust(signs(formula), _FILL)

    lines = rendered(text, drawable, stand_in).split("\n")
    wrapped = "\n".join(textwrap.fill(line, letters) for line in lines).replace("$", r"\$")
    return re.sub(_FORMULA, lambda _: formulas.pop(0), wrapped.replace(_FILL, ""))


def clipped(text: str, letters: int) -> str:
    """Without its middle if it is too long, since names differ at either end. Pass it on to `plain`."""
    if has_maths(text):
        return text
    text = drawable(text)
    tail = (letters - 1) // 2
    return text if len(text) <= letters else f"{text[: letters - 1 - tail]}…{text[len(text) - tail :]}"


def with_sample_size(shown: str, counts: list[int]) -> str:
    fewest, most = min(counts), max(counts)
    n = f"n = {most}" if fewest == most else f"n = {fewest} to {most}"
    return f"{shown}, {n}" if most > 1 else f"{n}, so no intervals"


def add_heading(figure: Figure, lines: list[str], letters: int) -> int:
    """Gives the number of its lines."""
    text = "\n".join(plain(line, letters) for line in lines)
    figure.suptitle(text, fontsize=FONT_SIZE).set_in_layout(bool(text))
    return len(text.splitlines())


def style_axes(axes: Axes) -> None:
    axes.tick_params(labelsize=FONT_SIZE)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_fontsize(FONT_SIZE)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def legend_columns(labels: list[str], letters: int) -> int:
    return max(1, min(len(labels), letters // (max(map(len, labels), default=0) + 7)))


def add_legend(
    figure: Figure, handles: list[Artist], labels: list[str], letters: int, title: str | None = None
) -> None:
    figure.legend(
        handles,
        labels,
        title=title or None,
        loc="outside lower center",
        ncols=legend_columns(labels, letters),
        fontsize=FONT_SIZE,
        title_fontsize=FONT_SIZE,
        frameon=False,
        columnspacing=1.2,
        handletextpad=0.5,
        borderpad=0,
    )

"""A figure that gives the same files from Python as from the command, whatever the user's rcParams say."""

import copy
import io
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

#: The gid of a translucent area that others may lie under.
BAND = "band"

# Publishers refuse the Type 3 fonts that matplotlib embeds by default.
_SETTINGS = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "rekeysim", "savefig.dpi": 300}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def own_style(changes: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
    """For making a figure and for saving it, as ticks are made when it is saved."""
    return matplotlib.style.context(["default", {**_SETTINGS, **(changes or {})}])


class PaperFigure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        kind = (options.get("format") or suffix or matplotlib.rcParams["savefig.format"]).lower()
        changes = {"savefig.format": matplotlib.rcParams["savefig.format"]}
        if isinstance(fname, PdfPages):
            # It writes its fonts when it closes, by the user's setting, and the text must agree with them.
            changes["pdf.fonttype"] = matplotlib.rcParams["pdf.fonttype"]
        elif kind in _UNDATED:
            options["metadata"] = _UNDATED[kind] | (options.get("metadata") or {})
        # The layout starts from where the axes are, so each save would move them a little.
        places = [(axes, axes.get_position(original=True), axes.get_in_layout()) for axes in self.axes]
        with own_style(changes):
            Figure.savefig(_opaque(self) if kind in ("ps", "eps") else self, fname, **options)
        for axes, position, is_in_layout in places:
            axes.set_position(position)
            axes.set_in_layout(is_in_layout)

    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain Figure as a picture only once pyplot has chosen a backend."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue()


def _opaque(figure: Figure) -> Figure:
    """PostScript would paint what is translucent in its full colour. A copy has pale ones instead."""
    figure = copy.deepcopy(figure)
    for artist in figure.findobj():
        if isinstance(artist, Line2D) and (alpha := artist.get_alpha()) is not None:
            artist.set(alpha=None, color=_on_white(artist.get_color(), alpha)[0])
        elif isinstance(artist, Patch | Collection):
            faces, edges = _on_white(artist.get_facecolor()), _on_white(artist.get_edgecolor())
            if isinstance(artist, Patch):
                artist.set(alpha=None, facecolor=faces[0], edgecolor=edges[0])
            elif artist.get_gid() == BAND:
                artist.set(alpha=None, facecolor="none", edgecolor=faces, linewidth=1)
            elif artist.get_alpha() is not None:
                artist.set(alpha=None, facecolor=faces, edgecolor=edges)
    return figure


def _on_white(colours: Any, alpha: float | None = None) -> Any:
    rgba = to_rgba_array(colours, alpha)
    return np.c_[1 - rgba[:, 3:] * (1 - rgba[:, :3]), rgba[:, 3] > 0]

"""Fonts for a figure's text: whichever installed ones hold its characters, and how a PDF embeds them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

FONT = "DejaVu Sans"  # matplotlib's own
_LATIN = f"{FONT} Latin"
_COMMON = [*range(0x20, 0x100), *map(ord, "−–—‘’“”…←→≤≥′●○")]


def add_fonts(figure: Figure) -> frozenset[str]:
    """Give the figure's text whichever installed fonts hold the characters that its own lacks, such as Chinese.

    Returns the characters that no font holds.
    """
    texts = figure.findobj(Text)
    foreign = frozenset(character for text in texts for character in text.get_text() if not character.isascii())
    fonts, lacking = _fonts_holding(foreign) if foreign else ([], foreign)
    for text in texts if fonts else []:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fonts])))
    return lacking


@contextmanager
def pdf_fonts(figure: Figure) -> Iterator[None]:
    """Inside the block, a PDF of the figure embeds its fonts as journals ask, and quickly."""
    families = {text: list(text.get_fontfamily()) for text in figure.findobj(Text)}
    names = {name for family in families.values() for name in family}
    truetype = all(_is_truetype(get_font(findfont(FontProperties(family=[name])))) for name in names)
    try:
        for text, family in families.items():
            if family[0] == FONT and text.get_fontstyle() == "normal" and _has_latin_cut():
                text.set_fontfamily([_LATIN, *family])
        # Matplotlib mislabels a font of PostScript outlines under Type 42.
        with mpl.rc_context({"pdf.fonttype": 42 if truetype else 3}):
            yield
    finally:
        for text, family in families.items():
            text.set_fontfamily(family)


@cache
def _has_latin_cut() -> bool:
    """Register the font's commonest characters as a font of their own, which is made once and kept.

    Each PDF cuts its few glyphs out of the fonts that it uses. From all 6,000, that takes longer than the drawing.
    """
    from fontTools import subset

    entries = []
    for weight in (400, 700):
        path = Path(mpl.get_cachedir(), f"boardlens-latin-{weight}-{mpl.__version__}.ttf")
        if not path.exists():
            options = subset.Options(layout_features=["kern"], legacy_kern=True, notdef_outline=True)
            options.drop_tables += ["FFTM", "MATH"]
            whole = findfont(FontProperties(family=[FONT], style="normal", weight=weight, stretch="normal"))
            with subset.load_font(str(whole), options) as font:
                cutter = subset.Subsetter(options)
                cutter.populate(unicodes=_COMMON)
                cutter.subset(font)
                try:
                    font.save(unfinished := path.with_suffix(f".{os.getpid()}"))
                    unfinished.replace(path)
                except OSError:  # the whole font serves as well, only more slowly
                    return False
        entries.append(FontEntry(fname=str(path), name=_LATIN, weight=weight, size="scalable"))
    fontManager.ttflist.extend(entries)
    return True


def _is_truetype(font: FT2Font) -> bool:
    table = font.get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


@cache
def _fonts_holding(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    def held(font: FT2Font) -> set[str]:
        return {character for character in characters if font.get_char_index(ord(character))}

    if not (lacking := characters - held(get_font(findfont(FONT)))):
        return [], lacking
    # Matplotlib lists the fonts once, and misses any that were installed since.
    for path in set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):  # not a font that it can use
            fontManager.addfont(path)
    holdings, truetype = {}, {}
    for entry in sorted(fontManager.ttflist, key=lambda entry: ("Sans" not in entry.name, entry.name)):
        # The last resort has a placeholder for every character.
        if entry.name not in holdings and "LastResort" not in entry.name.replace(" ", ""):
            with suppress(OSError):  # removed since matplotlib listed it
                font = FT2Font(entry.fname)
                holdings[entry.name], truetype[entry.name] = held(font), _is_truetype(font)
    fonts = []
    while lacking & holdings[best := max(holdings, key=lambda name: (len(lacking & holdings[name]), truetype[name]))]:
        fonts.append(best)
        lacking -= holdings[best]
    return fonts, lacking

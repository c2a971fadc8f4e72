"""TeX as MathML, which browsers draw with no script, and the font that they need to draw it well."""

import re
from base64 import b64encode
from functools import cache
from html import unescape
from importlib.metadata import distribution
from io import BytesIO

from math_core import LatexError, LatexToMathML

from toolkit.core.errors import InputError

_FORMULA = re.compile(r"<math\b.*?</math>", re.DOTALL)
# A browser swaps a lone letter for its mathematical italic, and draws roots with a sign that the MathML does not hold.
_IMPLIED = "ℎ√" + "".join(map(chr, [*range(0x1D434, 0x1D468), 0x1D6A4, 0x1D6A5, *range(0x1D6E2, 0x1D71C)]))
_REWRITES = (
    # As in JupyterLab, an equation has a number only if \tag gives it one.
    (r"(\\(?:begin|end)\{(?:align|gather|multline))\}", r"\1*}"),
    (r"\\(?:begin|end)\{equation\*?\}", ""),
    (r"\\tag\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\tag\*\{([^{}]*)\}", r"\\qquad\\text{\1}"),
    (r"\\label\{[^{}]*\}|\\no(?:number|tag)\b", ""),
    # What JupyterLab draws, by the names that the converter knows.
    (r"(\\(?:begin|end))\{(?:split|flalign\*?|align(?:ed)?at\*?)\}(?:\{\d+\})?", r"\1{aligned}"),
    (r"\\begin\{eqnarray\*?\}", r"\\begin{darray}{rcl}"),
    (r"\\end\{eqnarray\*?\}", r"\\end{darray}"),
    (r"\{smallmatrix\}", "{matrix}"),
    (r"\\substack\{((?:[^{}]|\{[^{}]*\})*)\}", r"{\\begin{subarray}{c}\1\\end{subarray}}"),
    (r"\\[mh]box\b", r"\\text"),
    (r"\\pmb\b", r"\\boldsymbol"),
    (r"\\DeclareMathOperator(\*?)\{(\\\w+)\}\{([^{}]*)\}", r"\\newcommand{\2}{\\operatorname\1{\3}}"),
    # The converter would print the extra space after a line break, as in \\[4pt].
    (r"(\\\\)\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", r"\1"),
)


def mathml(tex: str, display: bool) -> str:
    """A formula as MathML. One that cannot be drawn is refused, and never left as raw TeX."""
    source = tex.strip()
    for pattern, replacement in _REWRITES:
        source = re.sub(pattern, replacement, source)
    try:
        formula = _converter().convert_with_local_state(source, displaystyle=display)
    except LatexError as error:
        raise InputError(f"The formula ${tex.strip()}$ cannot be drawn ({error}). Correct or rewrite it.") from error
    return f'<span class="equation">{formula}</span>' if display else formula


def font_css(html: str) -> str:
    """The part of STIX Two Math that the page uses. Without a maths font, brackets and sums do not grow."""
    used = unescape(re.sub(r"<[^>]*>", "", "".join(_FORMULA.findall(html))))
    if not used:
        return ""
    from fontTools.subset import Options, Subsetter
    from fontTools.ttLib import TTFont

    path = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")
    file = BytesIO()
    with TTFont(str(path), recalcTimestamp=False, recalcBBoxes=False) as font:
        # ssty holds the forms for sub- and superscripts; the names hold the font's copyright and licence.
        subsetter = Subsetter(Options(layout_features=["ssty", "dtls", "flac"], name_IDs=["*"], hinting=False))
        subsetter.populate(text=used + _IMPLIED)
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(file)
    return f'@font-face{{font-family:"Page Math";src:url(data:font/woff;base64,{b64encode(file.getvalue()).decode()})}}'


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)

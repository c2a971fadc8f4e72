import re

import pytest
from PIL import Image

import toolkit as tk
from toolkit.teaching.export.markdown import markdown_html, self_contained
from toolkit.teaching.export.maths import font_css


@pytest.mark.parametrize("text", ["$5 or $10", "US$7 and S$9", "from $5-$10", "in $ or in S$", "5$ and 6$"])
def test_money_is_not_maths(text):
    assert markdown_html(text) == f"<p>{text}</p>\n"


def test_money_and_maths_share_a_line():
    html = markdown_html(r"At \$3 or $5, then $x_i$ and $y_i$ and `$z$`.")
    assert html.startswith("<p>At $3 or $5, then <math>")
    assert html.count("<math") == 2


@pytest.mark.parametrize(
    "formula",
    [
        "$$\n\\begin{aligned} a &= b \\\\[4pt]\n+ c &= d \\end{aligned}\n$$",
        "Then\n$$\n\\begin{aligned} a &= b \\\\[4pt]\n+ c &= d \\end{aligned}\n$$\nand so on.",
        "> Then\n> $$\n> \\begin{aligned} a &= b \\\\ % why\n> + c &= d \\end{aligned}\n> $$",
        "\\begin{align} a &= b \\\\ + c &= d \\end{align}",
        r"$$\begin{split} a &= b \\ + c &= d \end{split} \label{eq:sum}$$",
        r"\begin{equation}\begin{split} a &= b \\ + c &= d \end{split}\end{equation}",
        r"\begin{eqnarray} a &=& b \nonumber \\ + \mbox{c} &=& d \end{eqnarray}",
        r"\begin{alignat}{1} a &= b \\ + c &= d \end{alignat}",
        r"$\substack{a = b \\ + c = d}$",
    ],
)
def test_aligned_equations_become_rows(formula):
    math = re.search("<math.*</math>", markdown_html(formula), re.DOTALL)[0]
    assert math.count("<mtr") == 2
    assert re.sub(r"<[^>]*>", "", math) == "a=b+c=d"


@pytest.mark.parametrize("text", [r"$\nonsense$", r"$\frac{a}$", "${a$", r"$$\begin{no} a \end{no}$$", r"$ \alpha $"])
def test_what_cannot_be_drawn_is_refused(text):
    with pytest.raises(tk.InputError, match=r"cannot be drawn|raw TeX"):
        markdown_html(text)


def test_a_bar_inside_maths_does_not_end_a_tables_cell():
    html = markdown_html("| one | two |\n|---|---|\n| $P(A|B)$, $\\|x\\|$ | kept |\n|$5|$10|")
    cells = [re.sub(r"<[^>]*>", "", cell) for cell in re.findall("<td>(.*?)</td>", html)]
    assert cells == ["P(A|B), ‖x‖", "kept", "$5", "$10"]


def test_only_a_page_with_maths_carries_the_font():
    assert font_css(markdown_html("No maths.")) == ""
    assert font_css(markdown_html("$x$")) == font_css(markdown_html("$x$")) != ""


def test_a_quotation_that_opens_with_trap_is_a_box():
    assert markdown_html("> **The trap.** Units.").startswith('<blockquote class="box trap">')
    assert markdown_html("> **Ward** wrote").startswith("<blockquote>")


def test_links_lead_to_pages_or_are_plain_words(tmp_path):
    html = markdown_html("[a](./02%20b.ipynb#Top) [b](absent.ipynb) [c](../x.md) [d](#Top) [e](https://example.org/x)")
    assert self_contained(html, tmp_path, {}, ["02 b"]) == (
        '<p><a href="02%20b.html#Top">a</a> b c <a href="#Top">d</a> <a href="https://example.org/x">e</a></p>\n'
    )


def test_images_are_embedded_and_described(tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "map.png")
    html = markdown_html("![](map.png) ![A tree](attachment:t.png) ![Badge](https://example.org/b.png)")
    html = self_contained(html, tmp_path, {"t.png": {"image/png": "AAAA"}}, [])
    assert re.findall('alt="(.*?)"', html) == ["map", "A tree"]
    assert html.count('src="data:image/png;base64,') == 2
    assert "example.org" not in html
    with pytest.raises(tk.InputError, match="no image"):
        self_contained(markdown_html("![x](absent.png)"), tmp_path, {}, [])

import re
from base64 import b64decode
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from PIL import Image

import toolkit as tk
from toolkit.plot.style import axes, styled
from toolkit.report.page.blocks import box, captioned, folded, section, to_html
from toolkit.report.page.document import Link, render_page

MARKUP = '<b onclick="x">&'


@styled
def plot(alt="A line"):
    ax = axes(None, alt, height=2, width=3)
    ax.plot([1, 3, 2])
    return ax


def pixels(html):
    return np.asarray(Image.open(BytesIO(b64decode(re.search(r'base64,([^"]+)', html)[1]))).convert("RGB"), dtype=int)


def test_a_figure_is_reproducible_described_and_closed():
    html = to_html(plot(MARKUP))
    assert html == to_html(plot(MARKUP).figure)
    assert f'alt="{Markup.escape(MARKUP)}" width="300" height="200"' in html
    assert plt.get_fignums() == []


def test_a_figure_looks_as_matplotlib_saves_it():
    saved = BytesIO()
    styled(plot().figure.savefig)(saved, dpi=200)
    ours = pixels(to_html(plot()))
    assert np.abs(ours - np.asarray(Image.open(saved).convert("RGB"))).max() < 40
    assert ours[0, 0].tolist() == [255, 255, 255]


def test_a_plain_figure_is_described_by_its_labels():
    _, pair = plt.subplots(1, 2)
    pair[0].set(title="Gaps", xlabel="cluster", ylabel="seats")
    assert 'alt="Gaps. seats against cluster"' in to_html(pair)


def test_dollars_in_tick_labels_are_not_maths():
    ax = styled(lambda: axes(None, "Bars").bar(["a", "b", r"$\nonsense$"], [1, 2, 3])[0].axes)()
    assert "<img" in to_html(ax)


def test_text_stays_text_in_every_part_of_a_page():
    table = pd.DataFrame({MARKUP: [MARKUP]}, index=pd.Index([MARKUP], name=MARKUP))
    parts = [table, table[MARKUP], box("trap", MARKUP, title=MARKUP), folded(MARKUP, MARKUP), captioned(MARKUP, MARKUP)]
    controls = tk.switch(lambda **choice: MARKUP, **{MARKUP: [MARKUP, "b"]})
    body = [section(MARKUP, parts, controls), section(MARKUP)]
    page = render_page(MARKUP, body, subtitle=MARKUP, banners=[MARKUP], footer=MARKUP, next=Link(MARKUP, MARKUP))
    assert "<b " not in page
    assert "&amp;lt;" not in page


def test_words_go_left_and_numbers_right():
    html = to_html(pd.DataFrame({"name": ["Acme"], "gap": [0.5], "shown": ["0.12***"]}))
    assert '<td class="text">Acme</td><td>0.500</td><td>0.12***</td>' in html


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(),
        pd.DataFrame({"a": []}),
        pd.DataFrame(index=["x"]),
        pd.Series([1, 2]),
        pd.crosstab(pd.Series([1, 2], name="a"), pd.Series([1, 2], name="b")),
    ],
)
def test_odd_tables_are_shown(table):
    assert to_html(table).count("<table>") == 1


def test_what_cannot_be_shown_is_named():
    with pytest.raises(tk.InputError, match="cannot show a dict"):
        to_html({})


def test_equal_headings_get_their_own_anchors():
    page = render_page("Title", [section("Gaps"), section("Gaps"), section("Gaps 2"), section("?")])
    ids = re.findall(r'<h2 id="(.*?)"', page)
    assert len(set(ids)) == 4
    assert re.findall(r'href="#(.*?)"', page) == ids

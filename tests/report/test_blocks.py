import re
from io import BytesIO
from urllib.parse import quote, unquote
from xml.etree import ElementTree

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
from toolkit.report.page.figures import render

MARKUP = '<b onclick="x">&'


@styled
def plot(alt="A line"):
    ax = axes(None, alt, height=2, width=3)
    ax.plot([1, 3, 2])
    return ax


def drawing(html):
    return ElementTree.fromstring(unquote(re.search(r'svg\+xml,([^"]+)', html)[1]))


def test_a_figure_is_reproducible_described_and_closed():
    html = to_html(plot(MARKUP))
    assert html == to_html(plot(MARKUP).figure)
    assert f'alt="{Markup.escape(MARKUP)}" width="336" height="224"' in html
    assert plt.get_fignums() == []


def test_a_figure_looks_as_matplotlib_saves_it(browser):
    def busy():
        ax = plot()
        ax.scatter(*np.random.default_rng(0).uniform(1, 2, (2, 300)), s=6, rasterized=True)
        ax.bar([0.3], [2], width=0.3, hatch="//", label="A bar")
        ax.set(ylabel="Height", xlim=(0, 1.8))
        ax.legend()
        return ax.figure

    saved = BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure = busy()
        render(figure, lambda: figure.savefig(saved, format="svg", dpi=160))
    page, shots = browser.new_page(), []
    for source in (f"data:image/svg+xml,{quote(saved.getvalue())}", re.search('src="(.*?)"', to_html(busy()))[1]):
        page.set_content(f'<img width="336" height="224" src="{source}">')
        shots.append(np.asarray(Image.open(BytesIO(page.locator("img").screenshot())).convert("L"), dtype=int))
    assert np.mean(shots[0] < 200) > 0.05
    assert np.mean(np.abs(shots[0] - shots[1]) > 60) < 0.002


def test_a_figures_text_stays_text_in_any_script():
    ax = plot()
    ax.set(title=f"{MARKUP}'%41#", xlabel="董事會")
    assert {f"{MARKUP}'%41#", "董事會"} <= set(drawing(to_html(ax)).itertext())


def test_a_figure_of_many_points_stays_light():
    ax = axes(None, "A cloud")
    ax.plot(*np.random.default_rng(0).normal(size=(2, 20_000)), ".")
    assert len(to_html(ax)) < 40_000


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
    assert '<td class="text">Acme</td><td>0.500</td><td>0.12<span>***</span></td>' in html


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

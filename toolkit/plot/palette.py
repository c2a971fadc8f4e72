"""The colours of figures and pages. A page needs them without the cost of importing matplotlib."""

# Okabe and Ito's palette for colour-blind readers, then four of Paul Tol's.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000", "#999999"),
    *("#882255", "#999933", "#332288", "#44AA99"),
)
INK, MUTED, BAND = "#1F2933", "#616E7C", "#D9DEE3"


def cluster_colour(number: int) -> str:
    """The colour of a cluster in every figure and table. It follows the number, whichever clusters are present."""
    return COLOURS[(number - 1) % len(COLOURS)]

"""The consensus network, with the support of each arc."""

from collections.abc import Mapping

from bnengine.inference.consensus import Consensus, consensus_table
from bnengine.inference.stability.support import ArcSupport
from bnengine.share.drawing import ORANGE, THICKEST, THINNEST, ArcStyle, Drawing, Layout, draw

_CLEAR_DIRECTION = 0.75


def draw_consensus(
    support: ArcSupport,
    agreed: Consensus,
    families: Mapping[str, str],
    layout: Layout | None = None,
    by_direction: bool = False,
) -> Drawing:
    """Labels and widths give the support that the threshold was applied to.

    The nodes stand as in the learned network, so that they stay put when the threshold moves.
    """
    styles = {}
    for row in consensus_table(support, agreed).query("consensus == 'kept'").to_dict("records"):
        share = row["support" if by_direction else "either_direction"]
        styles[row["parent"], row["child"]] = ArcStyle(
            label=f"{share:.0%}",
            colour=None if row["learned"] == "yes" else ORANGE,
            width=round(THINNEST + share**2 * (THICKEST - THINNEST), 2),
            dashed=row["support"] < _CLEAR_DIRECTION * row["either_direction"],
            tooltip=f"This way: {row['support']:.0%}\nThe other way: {row['reverse']:.0%}",
        )
    legend = {"Thicker: more support": ArcStyle(width=3.5)}
    if any(style.dashed for style in styles.values()):
        legend["Over a quarter of its support points the other way"] = ArcStyle(dashed=True)
    if any(style.colour for style in styles.values()):
        legend["New or reversed, against the learned network"] = ArcStyle(colour=ORANGE)
    return draw(agreed.network, families, styles, layout, legend, scaffold=support.learned)

# SPDX-License-Identifier: GPL-2.0
"""The headline figures as an SVG bar chart."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from plan import IPOR, SETTINGS, STOCK
from results import Figure, Results, rounded
from workloads import WORKLOADS

PANELS = [("count", "tcp1"), ("wall", "tcp8"), ("count", "udp64"), ("wall", "rtt-loaded"),
          *(("hardware", workload) for workload in ("tcp1", "tcp8", "udp64", "rtt-loaded"))]
SHOWN = IPOR + STOCK
WIDTH, LABELS, LONGEST_BAR, ROW, HEADING, MARGIN = 430, 115, 230, 22, 48, 16
HEIGHT = HEADING + ROW * len(SHOWN) + MARGIN
BLUE, GREY, INK, FAINT = "#1f6fd0", "#a3aab3", "#1f2328", "#59636e"


def add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    element = SubElement(parent, tag, {key.replace("_", "-"): str(value)
                                       for key, value in attributes.items()})
    element.text = text
    return element


def draw_panel(panel: Element, figures: list[Figure]) -> None:
    first = figures[0]
    better = "more" if first.more_is_better else "less"
    add(panel, "text", f"{WORKLOADS[first.workload].title} ({first.unit}; {better} is better)",
        y=16, font_weight="bold")
    add(panel, "text", SETTINGS[first.setting].title, y=34, fill=FAINT)

    scale = LONGEST_BAR / max(max(figure.runs) for figure in figures)
    for row, figure in enumerate(figures):
        assert figure.median
        top = HEADING + row * ROW
        low, high = (LABELS + round(end(figure.runs) * scale) for end in (min, max))
        add(panel, "text", figure.contender, y=top + 12)
        add(panel, "rect", x=LABELS, y=top, width=round(figure.median * scale), height=16,
            fill=BLUE if figure.contender in IPOR else GREY)
        add(panel, "path", d=f"M{low} {top + 8}H{high}", stroke=INK)
        add(panel, "text", rounded(figure.median), x=high + 6, y=top + 12)


def render(results: Results) -> str:
    panels = [[figure for name in SHOWN if (figure := results.find(*panel, name)) and figure.median]
              for panel in PANELS]
    panels = [figures for figures in panels if figures]
    height = HEIGHT * ((len(panels) + 1) // 2) + MARGIN
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "width": str(2 * WIDTH),
                          "height": str(height), "viewBox": f"0 0 {2 * WIDTH} {height}",
                          "font-family": "sans-serif", "font-size": "12", "fill": INK})
    add(svg, "title", "IPoR beside ib_ipoib (stock): medians, and the range of the runs")
    add(svg, "rect", width="100%", height="100%", fill="white")
    for i, figures in enumerate(panels):
        corner = MARGIN + i % 2 * WIDTH, MARGIN + i // 2 * HEIGHT
        draw_panel(add(svg, "g", transform=f"translate{corner}"), figures)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"

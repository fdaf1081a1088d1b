# SPDX-License-Identifier: GPL-2.0
"""The headline figures as an SVG bar chart."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from headline import best_rival, deciding
from plan import IPOR, MIXED_ENHANCED, SETTINGS, STOCK
from results import Figure, Results, rounded
from workloads import WORKLOADS

PANELS = [*(("connectx", workload) for workload in ("tcp1", "fanin12", "vxlan", "udp64")),
          *(("hardware", workload) for workload in ("tcp1", "tcp8", "udp64", "rtt-loaded"))]
OURS = IPOR + MIXED_ENHANCED
WIDTH, LABELS, LONGEST_BAR, ROW, HEADING, MARGIN = 470, 125, 250, 22, 48, 16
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
    setting = SETTINGS[first.setting]
    whose = " of the busiest CPU" if setting.fabric == "connectx" else ""
    add(panel, "text", setting.title + whose, y=34, fill=FAINT)

    scale = LONGEST_BAR / max(max(figure.runs) for figure in figures)
    for row, figure in enumerate(figures):
        assert figure.median
        top = HEADING + row * ROW
        low, high = (LABELS + round(end(figure.runs) * scale) for end in (min, max))
        add(panel, "text", figure.contender, y=top + 12)
        add(panel, "rect", x=LABELS, y=top, width=round(figure.median * scale), height=16,
            fill=BLUE if figure.contender in OURS else GREY)
        add(panel, "path", d=f"M{low} {top + 8}H{high}", stroke=INK)
        add(panel, "text", rounded(figure.median), x=high + 6, y=top + 12)


def bars(results: Results, setting: str, workload: str) -> list[Figure]:
    figures = [deciding(figure) for name in OURS + STOCK
               if (figure := results.find(setting, workload, name))]
    rival = best_rival(results, setting, workload)
    return [figure for figure in [*figures, rival] if figure and figure.median]


def render(results: Results) -> str:
    panels = [figures for panel in PANELS if (figures := bars(results, *panel))]
    panel_height = HEADING + ROW * max(map(len, panels), default=0) + MARGIN
    height = panel_height * ((len(panels) + 1) // 2) + MARGIN
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "width": str(2 * WIDTH),
                          "height": str(height), "viewBox": f"0 0 {2 * WIDTH} {height}",
                          "font-family": "sans-serif", "font-size": "12", "fill": INK})
    add(svg, "title", "IPoR beside ib_ipoib (stock): medians, and the range of the runs")
    add(svg, "rect", width="100%", height="100%", fill="white")
    for i, figures in enumerate(panels):
        corner = MARGIN + i % 2 * WIDTH, MARGIN + i // 2 * panel_height
        draw_panel(add(svg, "g", transform=f"translate{corner}"), figures)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"

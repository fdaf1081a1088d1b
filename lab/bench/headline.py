# SPDX-License-Identifier: GPL-2.0
"""IPoR against enhanced stock at its best, on the emulated ConnectX."""

from plan import CONTENDERS, ENHANCED_STOCK
from results import Figure, Results


def deciding(figure: Figure) -> Figure:
    """Hosts run at once on hardware, so the busiest CPU's cost sets the rate."""
    return figure.part("busiest") if "busiest" in figure.parts else figure


def best_rival(results: Results, setting: str, workload: str) -> Figure | None:
    """None if any of stock's settings failed: that one may have been the best."""
    rivals = [deciding(figure) for name in ENHANCED_STOCK
              if (figure := results.find(setting, workload, name))]
    if not rivals or not all(figure.median for figure in rivals):
        return None
    best = max if rivals[0].more_is_better else min
    return best(rivals, key=lambda figure: figure.median or 0)


def cost_beside_stock(results: Results, setting: str, workload: str, contender: str) -> float | None:
    """What IPoR's end costs, as a multiple of that end's cost when both are stock."""
    pair = CONTENDERS[contender]
    end, far = ("sender", pair.receiver) if pair.sender.kind == "ipor" else ("receiver", pair.sender)
    rival = next(name for name in ENHANCED_STOCK if CONTENDERS[name].sender == far)
    figures = [results.find(setting, workload, name) for name in (contender, rival)]
    ours, stock = (figure and (figure.part(end) if figure.parts else figure).median
                   for figure in figures)
    return ours / stock if ours and stock else None


def speed_up(results: Results, setting: str, workload: str, contender: str) -> float | None:
    figure, rival = results.find(setting, workload, contender), best_rival(results, setting, workload)
    ours = deciding(figure).median if figure else None
    if not ours or not rival or not rival.median:
        return None
    return ours / rival.median if rival.more_is_better else rival.median / ours

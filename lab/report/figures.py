"""The report's plots."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from invaders.lab import plots
from invaders.lab.report.group import LEAST_GAMES
from invaders.lab.stats.intervals import margin

_VIOLIN_SAMPLE = 2000
_MOST_SERIES = 8
_SMALL = (2.3, 1.75)


def _grid(titles: Sequence[str], columns: int = 4) -> list[Axes]:
    axes = plots.panels(len(titles), columns, _SMALL, fitted=False)
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title.replace("_and_player", ""), fontsize=9, y=1)
        ax.locator_params(nbins=3)
    return axes


def _png(axes: Sequence[Axes]) -> str:
    image = io.BytesIO()
    plots.finish(axes).savefig(image, format="png", dpi=100, pil_kwargs={"compress_level": 3})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def commonest(values: pd.Series) -> list[str]:
    """The values with enough games to draw; only as many as there are colours."""
    counts = values.value_counts()
    return sorted(map(str, counts[counts >= LEAST_GAMES].index[:_MOST_SERIES]))


def bars(tables: dict[str, pd.DataFrame], ylabel: str, stacked: bool = False) -> str:
    """A panel for each table: a group of bars for each row, a colour for each column."""
    axes = plots.panels(len(tables), size=(9 / len(tables), 2.8))
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        places, base = np.arange(len(table)), np.zeros(len(table))
        width = 0.8 if stacked else 0.8 / len(table.columns)
        for nth, (name, heights) in enumerate(table.items()):
            shift = 0 if stacked else (nth + 0.5) * width - 0.4
            drawn = ax.bar(
                places + shift, heights, width, base, hatch="//" * (nth % 2), edgecolor="white"
            )
            drawn[0].set_gid(str(name) if len(table.columns) > 1 else None)
            base = base + stacked * heights.to_numpy(float)
        every = -(-len(table) // 12)
        labels = [str(label) for label in table.index[::every]]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, labels)) > 4 else {}
        ax.set_xticks(places[::every], labels, **slant)
        ax.set(title=title, ylabel=ylabel)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _png(axes)


def violins(games: pd.DataFrame, metrics: Sequence[str], by: str, names: Sequence[str]) -> str:
    axes = _grid(metrics)
    groups = [games.loc[games[by] == name, list(metrics)] for name in names]
    for ax, metric in zip(axes, metrics, strict=True):
        for nth, group in enumerate(groups):
            values = group[metric].dropna().to_numpy(float)
            if not len(values):
                continue
            if np.ptp(sample := values[:: -(-len(values) // _VIOLIN_SAMPLE)]):
                body = ax.violinplot(sample, [nth], widths=0.85, points=50, showextrema=False)
                body["bodies"][0].set(facecolor=plots.COLOURS[nth], alpha=0.75)  # type: ignore[index]
        means = [group[metric].mean() for group in groups]
        ax.plot(range(len(names)), means, "ko", markersize=3)
        ax.set_xticks(range(len(names)), [str(nth + 1) for nth in range(len(names))])
        ax.set_xlim(-0.6, len(names) - 0.4)
    key = [Patch(color=plots.COLOURS[nth], alpha=0.75) for nth in range(len(names))]
    plots.add_legend(axes[0], key, [f"{nth + 1}  {name}" for nth, name in enumerate(names)])
    return _png(axes)


def over_time(means: pd.DataFrame, metrics: Sequence[str], names: Sequence[str]) -> str:
    axes = _grid(metrics)
    for nth, name in enumerate(names):
        if name in means.index.get_level_values(0):
            own = means.xs(name)
            for ax, metric in zip(axes, metrics, strict=True):
                plots.curve(ax, name, nth, own[metric])
    return _png(axes)


def reward_by_parameter(games: pd.DataFrame, parameters: Sequence[str]) -> str:
    axes = _grid(parameters)
    for ax, name in zip(axes, parameters, strict=True):
        values = games[name].astype(float)
        bands = (
            values
            if values.nunique() <= 7
            else values.groupby(pd.cut(values, 6), observed=True).transform("mean")
        )
        visits = games["reward"].groupby([bands, games["visit"]]).mean().groupby(level=0)
        enough = visits.count() >= LEAST_GAMES
        plots.curve(ax, "", 0, visits.mean()[enough], visits.agg(margin)[enough])
        ax.set_ylim(-1.05, 1.05)
    return _png(axes)


def served(games: pd.DataFrame, parameters: Sequence[str], by: str) -> str:
    axes = _grid(parameters)
    for nth, name in enumerate(commonest(games[by])):
        numbers = games[games[by] == name].groupby("number")
        means = numbers[list(parameters)].mean()[numbers.size() >= LEAST_GAMES]
        for ax, parameter in zip(axes, parameters, strict=True):
            plots.curve(ax, name, nth, means[parameter])
            ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return _png(axes)

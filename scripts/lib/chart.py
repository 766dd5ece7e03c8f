"""A bar chart of speeds, as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

LEFT, WIDTH, ROW = 250, 400, 20


def chart(groups: Mapping[str, Sequence[tuple[str, float]]]) -> str:
    """Each group's bars are its contenders' speeds, against the first of them."""
    scale = WIDTH / max(speed for bars in groups.values() for _, speed in bars)
    lines = []
    y = 4
    for title, bars in groups.items():
        y += ROW + 6
        lines.append(f'<text x="10" y="{y}" font-weight="bold">{escape(title)}</text>')
        for name, speed in bars:
            y += ROW
            colour = "#1f6feb" if name.lower().startswith("convoy") else "#9aa4af"
            lines.append(f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(name)}</text>'
                         f'<rect x="{LEFT}" y="{y - 12}" width="{speed * scale:.0f}" height="15" fill="{colour}"/>'
                         f'<text x="{LEFT + speed * scale + 6:.0f}" y="{y}">{speed:.2f}</text>')
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 50}" height="{y + 14}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>', *lines, "</svg>\n"])

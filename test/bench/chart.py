"""The ratios as bars on a logarithmic axis, to the right of 1 where Troupe is better."""

import html
import math

WIDTH, ROW, ONE, PER_DOUBLING = 880, 20, 590, 58


def x_of(ratio):
    return round(ONE + PER_DOUBLING * math.log2(min(max(ratio, 1 / 6), 20)), 1)


def svg(rows):
    rows = [row for row in rows if row["ratio"]]
    top, bottom = 50, 50 + ROW * len(rows)
    parts = [f'<rect width="{WIDTH}" height="{bottom + 10}" fill="#fff"/>',
             '<text x="10" y="20" font-weight="bold">Troupe as a multiple of its peer; a black mark is the target</text>']
    for ratio in [0.25, 0.5, 1, 2, 4, 8, 16]:
        parts += [f'<path d="M{x_of(ratio)} {top - 4}V{bottom}" stroke="{"#555" if ratio == 1 else "#ddd"}"/>',
                  f'<text x="{x_of(ratio)}" y="{top - 10}" text-anchor="middle">{ratio:g}x</text>']
    for number, row in enumerate(rows):
        y, end = top + ROW * number, x_of(row["ratio"])
        parts += [f'<text x="10" y="{y + 14}">{html.escape(row["title"])} <tspan fill="#777">· {html.escape(row["peer_name"])}</tspan></text>',
                  f'<rect x="{min(ONE, end)}" y="{y + 3}" width="{abs(end - ONE):.1f}" height="14" fill="{"#2b7bba" if end >= ONE else "#d9822b"}"/>']
        if row["target"]:
            parts.append(f'<path d="M{x_of(row["target"])} {y + 1}v18" stroke="#000" stroke-width="2"/>')
        parts.append(f'<text x="{max(ONE, end, x_of(row["target"] or 1)) + 5}" y="{y + 14}">{row["ratio"]:.2f}</text>')
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}" font-family="sans-serif" font-size="12">',
                      *parts, "</svg>\n"])

#!/usr/bin/env python3
"""Draw docs/images/speed.svg from the table of families in docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
FAMILY_ROW = re.compile(r"^\| `(\w+)` \|[^|]+\| ([\d.]+)x \|", re.MULTILINE)
LEFT, ROW, PER_DOUBLING = 80, 26, 130


def main() -> None:
    families = FAMILY_ROW.findall((DOCS / "performance.md").read_text())
    height = ROW * len(families) + 60
    shapes = ['<text x="10" y="20" font-weight="bold">Speed over the fastest peer (geometric mean, log scale)</text>']
    for doublings in range(4):
        x = LEFT + PER_DOUBLING * doublings
        shapes.append(f'<path d="M{x} 32V{height - 22}" stroke="#ccc"/>')
        shapes.append(f'<text x="{x}" y="{height - 6}" text-anchor="middle">{2**doublings}x</text>')
    for at, (name, ratio) in enumerate(families):
        y, width = 36 + ROW * at, round(PER_DOUBLING * math.log2(max(float(ratio), 1)))
        shapes.append(f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>')
        shapes.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="18" fill="#4c78a8"/>')
        shapes.append(f'<text x="{LEFT + width + 6}" y="{y + 14}">{ratio}x</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{height}" font-family="sans-serif" font-size="13">'
    lines = [head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]
    (DOCS / "images/speed.svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()

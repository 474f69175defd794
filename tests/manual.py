"""The manual's pages, and the code in them."""

import re
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
DEFAULT_URL = "http://127.0.0.1:8000"
FENCE = re.compile(r"^( *)```(?P<language>\w*)\n(?P<code>.*?)^\1```$", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    """The page's code in one language, by the number of the line that each block starts on."""
    text = page.read_text("utf-8")
    return {
        text.count("\n", 0, found.start("code")) + 1: dedent(found["code"])
        for found in FENCE.finditer(text)
        if found["language"] == language
    }

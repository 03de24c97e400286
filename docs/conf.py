"""Sphinx's settings. `make docs` builds the manual as a site."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parent.parent
# The manual links to files outside docs/, so the site gets a page for each.
OUTSIDE = re.compile(
    r"\]\((?:\.\./)+((?:examples|configs|tests)/[\w/]+\.(py|toml)|CHANGELOG\.md)\)"
)
GENERATED = ROOT / "docs/files"

project = "Kortspel"
copyright = "The Kortspel authors"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = project
default_role = "code"
myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "signature"
python_maximum_signature_line_length = 80
napoleon_use_ivar = True


def write_outside_pages(app):
    shutil.rmtree(GENERATED, ignore_errors=True)
    pages = (page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    for name, language in {found for page in pages for found in OUTSIDE.findall(page)}:
        text = (ROOT / name).read_text("utf-8")
        text = f"# {name}\n\n```{language}\n{text}```\n" if language else text
        (page := GENERATED / f"{name}.md").parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"---\norphan: true\n---\n{text}", "utf-8")


def link_to_them(app, name, source):
    source[0] = OUTSIDE.sub(r"](/files/\1.md)", source[0])


def setup(app):
    app.connect("builder-inited", write_outside_pages)
    app.connect("source-read", link_to_them)

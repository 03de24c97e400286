"""MkDocs hooks. The manual links to examples and configs, so the site gets a page for each."""

import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parent.parent
OUT_OF_DOCS = re.compile(r"\]\(((?:\.\./)*)\.\./((?:examples|configs|tests)/[\w/]+\.(py|toml))\)")
TABLE_MARK = re.compile(r"^<!-- (table: .*|measured: .*|end) -->$", re.MULTILINE)


def on_files(files, config):
    pages = files.documentation_pages()
    linked = {found[1:] for page in pages for found in OUT_OF_DOCS.findall(page.content_string)}
    for path, language in sorted(linked):
        content = f"# {path}\n\n```{language}\n{(ROOT / path).read_text('utf-8')}```\n"
        unlisted = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, f"{path}.md", content=content, inclusion=unlisted))
    return files


def on_page_markdown(markdown, **_):
    return OUT_OF_DOCS.sub(r"](\1\2.md)", TABLE_MARK.sub("", markdown))

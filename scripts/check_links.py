"""Check that each link and picture within a built site has its target."""

import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.links: set[str] = set()
        self.anchors = {""}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.links |= {value for key, value in attrs if key in ("href", "src") and value}
        self.anchors |= {value for key, value in attrs if key == "id" and value}


def broken(site: Path) -> list[str]:
    pages, found = {path: Page(path) for path in site.rglob("*.html")}, []
    for path, page in pages.items():
        for link in map(urlsplit, page.links):
            if link.scheme or link.netloc:
                continue
            base = site if link.path.startswith("/") else path.parent
            target = (base / unquote(link.path).lstrip("/")).resolve() if link.path else path
            # Quarto leaves a link to a page's source as it is when it did not render that page.
            if (
                not target.exists()
                or target.suffix in (".qmd", ".ipynb")
                or (target in pages and unquote(link.fragment) not in pages[target].anchors)
            ):
                found.append(f"{path.relative_to(site)}: {link.geturl()}")
    return found if pages else [f"{site} has no pages"]


if __name__ == "__main__":
    raise SystemExit("\n".join(sorted(broken(Path(sys.argv[1]).resolve()))) or None)

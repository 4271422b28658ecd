"""Markdown as paragraphs: a runbook's instructions, and a run's report. Links and HTML stay text."""

from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.text import Text

from shiftwright.screens.widgets.diff import diff_lines
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph

_TONES = {"strong": STRONG, "em": "italic", "code_inline": ACCENT}


def markdown(source: str, indent: int = 0) -> list[Paragraph]:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    # Secrets are recognised in the whole text, where a key's header and its body are still together.
    tree = SyntaxTreeNode(parser.parse(plain(source).plain))
    return [replace(line, indent=line.indent + indent) for line in _blocks(tree, spaced=True)]


def _blocks(parent: SyntaxTreeNode, *, spaced: bool) -> Iterator[Paragraph]:
    for number, node in enumerate(parent.children):
        if spaced and number and parent.children[number - 1].type != "heading":
            yield GAP
        match node.type:
            case "heading":
                yield Paragraph(Text.assemble(_inline(node), style=f"{STRONG} underline"))
            case "fence" if node.info == "diff":
                yield from diff_lines(node.content, 2)
            case "fence" | "code_block":
                yield Paragraph(plain(node.content.rstrip("\n"), ACCENT), indent=2)
            case "bullet_list" | "ordered_list":
                for place, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                    yield from _under("• " if node.type == "bullet_list" else f"{place}. ", item)
            case "blockquote":
                yield from _under("│ ", node)
            case "table":
                yield from _table(node)
            case "hr":
                yield Paragraph(Text("─" * 20, QUIET))
            case _:
                yield Paragraph(_inline(node))


def _under(mark: str, node: SyntaxTreeNode) -> Iterator[Paragraph]:
    first, *rest = list(_blocks(node, spaced=False)) or [GAP]
    yield Paragraph(first.text, Text(mark + " " * first.indent, QUIET) + first.lead)
    yield from (replace(line, indent=line.indent + len(mark)) for line in rest)


def _table(table: SyntaxTreeNode) -> Iterator[Paragraph]:
    """Lay out a table. Only the last column wraps."""
    rows = [[_inline(cell) for cell in row.children] for part in table.children for row in part.children]
    widths = [max(cell.cell_len for cell in column) + 2 for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        tone = "" if number else STRONG
        padded = (cell + " " * (width - cell.cell_len) for cell, width in zip(row[:-1], widths, strict=False))
        yield Paragraph(Text.assemble(row[-1], style=tone), Text.assemble(*padded, style=tone))


def _inline(node: SyntaxTreeNode) -> Text:
    if node.type.endswith("break"):
        return Text(" " if node.type == "softbreak" else "\n")
    parts = [_inline(child) for child in node.children] or [plain(node.content if node.token else "")]
    text = Text.assemble(*parts, style=_TONES.get(node.type, ""))
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    return text + plain(f" <{address}>", QUIET) if address and address != text.plain else text

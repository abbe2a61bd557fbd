"""A section of a report as Markdown, in which users' text stays text."""

import re

from msdmt.report.page import Block, Bullets, Chart, Section, Table, Text


def escape(text: str) -> str:
    text = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
    # Addresses become links whatever is escaped, unless an invisible joiner breaks them up.
    return re.sub(r"(\\:(?=\\/)|\\@|www)", "\\1\u2060", text, flags=re.IGNORECASE)


def to_markdown(section: Section) -> str:
    return "\n\n".join([f"## {escape(section.title)}", *map(_block, section.blocks)])


def _block(block: Block) -> str:
    if isinstance(block, Bullets) and block.private:
        return f"Notes that may name players are in the report file alone: {len(block.lines)}."
    if isinstance(block, Text) and block.private:
        return "A remark that may name players is in the report file alone."
    if isinstance(block, Bullets):
        return "\n".join(f"- {escape(line)}" for line in block.lines)
    if isinstance(block, Chart):
        return f"![]({block.image})\n\n{escape(block.caption)}"
    if isinstance(block, Table) and block.private:
        return f"**{escape(block.title)}** names players, so it is in the report file alone."
    if isinstance(block, Table):
        sides = [":--" if i < block.labels else "--:" for i in range(len(block.columns))]
        rows = [map(escape, block.columns), sides, *(map(escape, row) for row in block.rows)]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"**{escape(block.title)}**\n\n{lines}\n\n{escape(block.note)}"
    return escape(block.text)

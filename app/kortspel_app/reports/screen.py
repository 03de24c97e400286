"""A report in the terminal."""

from kortspel_app.reports.layout import Content, Table
from kortspel_app.terminal import say, say_wrapped, show_table


def show(content: Content) -> None:
    say_wrapped(content.verdict)
    say("")
    say_wrapped(f"{content.title}. {content.setting}".strip())
    for section in content.sections:
        if section.on_screen:
            say("")
            say_wrapped(f"{section.title}. {section.note}".strip())
            if section.table:
                show_figures(section.table)


def show_figures(table: Table) -> None:
    show_table(table.heads, [row.cells for row in table.rows], table.text_columns)

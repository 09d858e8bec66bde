"""Lays out names and numbers in two columns."""

SEPARATOR = " | "


def render(rows):
    return "\n".join(f"{name:8}{SEPARATOR}{number}" for name, number in rows.items())

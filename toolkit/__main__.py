"""``python -m toolkit`` is the boardlens command."""

from toolkit.cli import main

main(prog_name="boardlens")

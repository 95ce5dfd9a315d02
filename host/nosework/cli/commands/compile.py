"""`nosework compile`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    tree: Annotated[str, typer.Argument(help="A program's file, built-in name or text.")],
    simplify: Annotated[
        bool, typer.Option("--simplify", help="First shrink the tree, keeping its behaviour.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the bytecode here.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the tree, as .svg, .pdf or .png.")
    ] = None,
) -> None:
    """Check a program, and show its settings and its bytecode.

    \b
    Examples:
      nosework compile gp1
      nosework compile best.tree --draw best.svg
      nosework compile "ifOdor(progn2(TurnUpwind, Jump), Cast)"
    """
    from dataclasses import replace

    from nosework.core.files import replacing
    from nosework.program import simplifier
    from nosework.program.compiler import compile_program, listing, needs
    from nosework.program.library import load_program
    from nosework_protocol import bytecode, slots

    program = load_program(tree)
    if simplify:
        program = replace(program, tree=simplifier.simplify(program.tree))
    image = compile_program(program)
    if out or draw:
        from nosework.evolution.outputs import check_output

        check_output(out, inputs=[tree])
        check_output(draw, inputs=[tree], picture=True)
    sensors = {bytecode.ANEMOMETER: "an anemometer", bytecode.BUMPER: "a bumper"}
    needed = " and ".join(name for bit, name in sensors.items() if needs(program) & bit)
    lines = listing(image)
    print(program.text, *lines, "", sep="\n")
    print(f"{len(lines)} of {slots.MAX_INSTRUCTIONS} instructions; {len(image)} bytes.", end=" ")
    print(f"It needs {needed or 'only the nose'}.")
    if out:
        with replacing(out) as scratch:
            scratch.write_bytes(image)
    if draw:
        from nosework.view.evolution import draw_tree

        draw_tree(draw, program.tree)

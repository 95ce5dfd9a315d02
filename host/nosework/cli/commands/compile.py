"""`nosework compile`."""

from pathlib import Path
from typing import Annotated

import typer

from nosework.cli.output_options import Force, picture_file
from nosework.core.outputs import Outputs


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
    force: Force = False,
) -> None:
    """Check a program, and show its settings and its bytecode.

    \b
    Examples:
      nosework compile gp1
      nosework compile best.tree --draw best.svg
      nosework compile "ifOdor(progn2(TurnUpwind, Jump), Cast)"
    """
    from dataclasses import replace

    from nosework.program import simplifier
    from nosework.program.compiler import compile_program, listing, needs
    from nosework.program.library import load_program
    from nosework_protocol import bytecode, slots

    program = load_program(tree)
    if simplify:
        program = replace(program, tree=simplifier.simplify(program.tree))
    image = compile_program(program)
    binary = out and Outputs.file(out, [tree], force=force)
    picture = draw and picture_file(draw, [tree], force=force)
    sensors = {bytecode.ANEMOMETER: "an anemometer", bytecode.BUMPER: "a bumper"}
    needed = " and ".join(name for bit, name in sensors.items() if needs(program) & bit)
    lines = listing(image)
    print(program.text, *lines, "", sep="\n")
    print(f"{len(lines)} of {slots.MAX_INSTRUCTIONS} instructions; {len(image)} bytes.", end=" ")
    print(f"It needs {needed or 'only the nose'}.")
    if out and binary:
        with binary.writing() as scratch:
            (scratch / out.name).write_bytes(image)
    if draw and picture:
        from nosework.view.evolution import draw_tree

        with picture.writing() as scratch:
            draw_tree(scratch / draw.name, program.tree)

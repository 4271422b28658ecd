"""Words in letters five lines tall, drawn with reversed blanks so that they need neither colour nor UTF-8."""

from rich.text import Text

_FONT = {
    "0123456789 ": """
    ### .#. ### ### #.# ### ### ### ### ### .
    #.# ##. ..# ..# #.# #.. #.. ..# #.# #.# .
    #.# .#. ### ### ### ### ### ..# ### ### .
    #.# .#. #.. ..# ..# ..# #.# ..# #.# ..# .
    ### ### ### ### ..# ### ### ..# ### ### .
    """,
    "ACEGHIKLMNOPRSTUW": """
    .##. .### ### .### #..# # #..# #.. #...# #..# .##. ###. ###. .### ### #..# #...#
    #..# #... #.. #... #..# # #.#. #.. ##.## ##.# #..# #..# #..# #... .#. #..# #...#
    #### #... ### #.## #### # ##.. #.. #.#.# #.## #..# ###. ###. .##. .#. #..# #.#.#
    #..# #... #.. #..# #..# # #.#. #.. #...# #..# #..# #... #.#. ...# .#. #..# ##.##
    #..# .### ### .### #..# # #..# ### #...# #..# .##. #... #..# ###. .#. .##. #...#
    """,
}
_GLYPHS = {
    letter: [row.split()[number] for row in picture.strip().splitlines()]
    for letters, picture in _FONT.items()
    for number, letter in enumerate(letters)
}


def large(words: str, tone: str, width: int) -> list[Text]:
    """The lines, centred, with an empty one above and below. Empty if the words are too wide."""
    rows = [".".join(row) for row in zip(*(_GLYPHS[letter] for letter in words), strict=True)]
    if (margin := (width - 2 * len(rows[0])) // 2) < 0:
        return []
    dots = {"#": ("  ", f"reverse {tone}"), ".": ("  ", "")}
    return [Text(), *(Text.assemble(" " * margin, *(dots[dot] for dot in row)) for row in rows), Text()]

"""Cutting a stream into lines of bounded length."""

from collections.abc import AsyncIterable, AsyncIterator


async def batches_of_lines(chunks: AsyncIterable[bytes], longest: int) -> AsyncIterator[list[bytes]]:
    """The lines that each chunk completes, cut to `longest` bytes; last, what is left without a line end."""
    begun = bytearray()
    async for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        if ended:
            ended[0] = bytes(begun) + ended[0]
            begun.clear()
            yield [line[:longest] for line in ended]
        begun += rest[: longest - len(begun)]
    if begun:
        yield [bytes(begun)]

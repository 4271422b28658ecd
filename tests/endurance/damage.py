"""Seeded damage to a good sample, and a guard against a parser that hangs."""

import copy
import signal
from contextlib import contextmanager
from random import Random

SPLINTERS = (
    *(bytes([byte]) for byte in b"\0\n\r\t \\'\"`$%#;:,=*!&~[]{}()<>|-./?\x1b\x80\xff"),
    *(b"\\\n", b"${", b"$$", b"\r\n", b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"*a", b"&a ", b"<<: "),
    *(b"null", b"-1", b"1e999", b"NaN", b"0000-00-00", b"9" * 30, b"9" * 5000, b"[" * 2000, "²٣\u2028".encode()),
)
ODD_VALUES = (None, True, -1, 0, 10**30, 1.5, "", " ", "/", "\0", "${", "${x}", "a/b/c/d", "é" * 300, [], [[]], {})
ODD_VALUES += ([None], ["x"], {"x": None}, {"": {}})


def damaged(sample, seed):
    """Bytes with a few pieces replaced, repeated or cut off."""
    random, data = Random(seed), bytearray(sample)
    for _ in range(random.randrange(1, 4)):
        start, how = random.randrange(len(data) + 1), random.random()
        if how < 0.8:
            data[start : start + random.choice([0, 0, 1, 10])] = random.choice(SPLINTERS)
        elif how < 0.9:
            data[start:start] = data[start : start + random.randrange(80)]
        else:
            del data[start:]
    return bytes(data)


def stretched(sample, seed):
    """Bytes with one short piece repeated to 200 kB, on which a pattern that backtracks takes minutes."""
    random = Random(seed)
    start = random.randrange(len(sample))
    piece = random.choice([random.choice(SPLINTERS), b" ", sample[start : start + random.randrange(1, 12)]])
    return sample[:start] + piece * (200_000 // len(piece)) + sample[start:]


def reshaped(sample, seed):
    """Data that is still well-formed, with one value of another type or one key gone."""
    random, data = Random(seed), copy.deepcopy(sample)
    holder, key = random.choice(list(_places(data)))
    if random.random() < 0.2:
        del holder[key]
    else:
        holder[key] = random.choice(ODD_VALUES)
    return data


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from _places(inner)


@contextmanager
def no_hang(what):
    """Counts the processor's time, so a busy machine does not trip it. A failure names `what`."""

    def hung(*_):
        raise AssertionError("it hangs")

    before = signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, 20)
    try:
        yield
    except Exception as error:
        error.add_note(f"Input: {what!r:.3000}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)

"""Seeded mutations of a valid file."""

import io
import re

import numpy as np

BOUNDARY_VALUES = [
    *(b"", b"0", b"1", b"-1", b"0.5", b"1e30", b"1e308", b"1e999", b"1e-300", b"9" * 30, b"9" * 5000, b"1,234"),
    *(b"nan", b"NaN", b"inf", b"-Infinity", b"null", b"true", b"[]", b"{}", b'""', b'"x"', b"#N/A"),
    *(b'"', b"\n", b"\r", b"\0", b",", b"\t", b"[", b"# ", b"\xff", "\u00b2".encode(), b'"\\ud800"', b'"\\u0000"'),
]
_TOKEN = re.compile(rb'-?[\d.]+|"[^"\n]{0,40}"|[A-Za-z_]+')
_NUMBER = re.compile(rb"-?[\d.]+")
_ARRAY_VALUES = (np.nan, np.inf, 0, -1, 1e30, 0.5)


def choose_item(items, rng):
    return items[rng.integers(len(items))]


def mutate_bytes(content, rng):
    """Apply one to three mutations: truncation, byte noise, a splice, a replaced token, or a moved line."""
    for _ in range(choose_item((1, 1, 1, 2, 3), rng)):
        content = choose_item(_MUTATIONS, rng)(content, rng) if content else content
    return content


def _choose_offset(content, rng):
    """Half of the offsets are in the first 200 bytes, where headers are."""
    return rng.integers(choose_item((min(200, len(content)), len(content)), rng))


def _truncate(content, rng):
    return content[: _choose_offset(content, rng)]


def overwrite_bytes(content, rng, first_offset=0):
    offset = first_offset + _choose_offset(content[first_offset:], rng)
    noise = rng.bytes(rng.integers(1, 5))[: len(content) - offset]
    return content[:offset] + noise + content[offset + len(noise) :]


def _splice(content, rng):
    offset = _choose_offset(content, rng)
    inserted_bytes = content[rng.integers(len(content)) :][: rng.integers(40)]
    return content[:offset] + inserted_bytes + content[offset + rng.integers(4) :]


def _replace_token(content, rng):
    offset = _choose_offset(content, rng)
    match = choose_item((_TOKEN, _NUMBER), rng).search(content, offset)
    start, end = match.span() if match else (offset, offset)
    return content[:start] + choose_item(BOUNDARY_VALUES, rng) + content[end:]


def _move_line(content, rng):
    """Delete, duplicate or move one line."""
    lines = content.splitlines(keepends=True)
    line = lines.pop(rng.integers(len(lines)))
    for _ in range(rng.integers(3)):
        lines.insert(rng.integers(len(lines) + 1), line)
    return b"".join(lines)


_MUTATIONS = (_truncate, overwrite_bytes, _splice, _replace_token, _replace_token, _move_line)


def mutate_npz(content, rng):
    """Mutate one member of an archive and write valid checksums, so that the mutation reaches our validation."""
    if rng.random() < 0.1:
        return mutate_bytes(content, rng)
    members = dict(np.load(io.BytesIO(content)))
    name = choose_item(("header", choose_item(list(members), rng)), rng)
    member = members.pop(name)
    if member.dtype.kind == "U":
        members[name] = mutate_bytes(str(member).encode(), rng).decode(errors="replace")
    elif rng.random() < 0.5 and member.dtype.kind == "f":
        members[name] = member.astype(float)
        members[name].flat[rng.integers(member.size)] = choose_item(_ARRAY_VALUES, rng)
    elif rng.random() < 0.8:
        variants = (member.ravel()[1:], member[None], member.T, np.array("text"), member.astype(complex), member > 0)
        members[name] = choose_item(variants, rng)
    np.savez(buffer := io.BytesIO(), **members)
    return buffer.getvalue()

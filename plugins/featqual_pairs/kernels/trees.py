"""Each instance's own minimum spanning tree, for q2 and q5.

An edge is one integer, which sorts by length and then by its two frame numbers.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array
from featqual_pairs.kernels.distances import own_panel, own_room, squares_to
from featqual_pairs.kernels.lanes import INFINITY, ZERO, Pointer, compiled, helper, pointer
from featqual_pairs.kernels.layout import Layout, lay_out

FRAME = 2**16 - 1
LENGTH = -(2**32)


class Trees(NamedTuple):
    edges: Array
    """Per frame: one edge of the instance's tree, sorted, the last being infinite."""
    links: Layout
    """Per frame: the length of the edge by which it joined that tree (infinite for the first), and of the
    longest edge on the tree's path to the frame before it."""


@helper
def edge(length: float, first: int, second: int) -> int:
    return int(np.float32(length).view(np.int32)) << 32 | (first & FRAME) << 16 | second & FRAME


@helper
def ends(edge: int) -> tuple[int, int]:
    return edge >> 16 & FRAME, edge & FRAME


@helper
def sort(edges: Pointer, count: int) -> None:
    """Shell's sort: numba's own allocates on each call, and most lists here hold a handful."""
    gap = count
    while gap > 1:
        gap = gap // 3 | 1 if gap > 12 else 1
        for end in range(gap, count):
            moved, at = edges[end], end
            while at >= gap and edges[at - gap] > moved:
                edges[at] = edges[at - gap]
                at -= gap
            edges[at] = moved


def trees_of(layout: Layout) -> Trees:
    edges, links = np.empty(len(layout.frames), np.int64), np.empty((len(layout.frames), 2), np.float32)
    room, squares = own_room(layout)
    _grow(
        layout, edges, links, room, squares, squares.copy(), squares.copy(), np.empty(len(squares), np.int64)
    )
    return Trees(edges, lay_out(links, layout.offsets, layout.order))


@compiled
def _grow(
    layout: Layout,
    edges: Array,
    links: Array,
    room: Array,
    squares: Array,
    reach: Array,
    joins: Array,
    ranks: Array,
) -> None:
    for instance in range(len(layout.order)):
        own, first = own_panel(layout, instance, room), layout.offsets[instance]
        for t in range(own.longest):
            reach[t], ranks[t] = INFINITY, -1

        # Prim's algorithm. Linking each frame to the one that joined just before it, and not to its
        # nearest, gives the same clusters at every distance, and those are all that q2 and q5 ask about.
        previous = current = 0
        for rank in range(own.longest):
            ranks[current] = rank
            joins[rank] = links[first + current, 0] = np.sqrt(reach[current])
            edges[first + rank] = edge(joins[rank], previous, current)
            squares_to(pointer(layout.frames, (first + current) * own.width), own, pointer(squares, 0))
            previous, shortest = current, INFINITY
            for t in range(own.longest):
                reach[t] = min(reach[t], squares[t]) if ranks[t] < 0 else INFINITY
                if reach[t] < shortest:
                    shortest, current = reach[t], t
        sort(pointer(edges, first), own.longest)

        links[first, 1] = INFINITY
        for t in range(1, own.longest):
            longest = ZERO
            for rank in range(min(ranks[t - 1], ranks[t]), max(ranks[t - 1], ranks[t])):
                longest = max(longest, joins[rank + 1])
            links[first + t, 1] = longest

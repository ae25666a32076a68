"""Each instance's own minimum spanning tree, for q2 and q5.

An edge is one int64, which sorts by length and then by its ends: a float32, and two 16-bit frame numbers.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array, jit
from featqual_pairs.kernels.distances import fill_squared_distances, solo_memory, solo_panel
from featqual_pairs.kernels.lanes import INFINITY, ZERO, Pointer, helper, pointer
from featqual_pairs.kernels.layout import Layout, lay_out

FRAME_BITS = 2**16 - 1
LENGTH_BITS = ~(2**32 - 1)

LINK_WIDTH = 2
JOIN = 0
"""This dimension of a frame's link is the length of the edge by which it joined the tree."""
TO_PREVIOUS = 1
"""This one is the length of the longest edge on the tree's path to the frame before it."""


class Trees(NamedTuple):
    """The trees of a block's instances."""

    edges: Array
    """(frames,): each instance's edges, sorted. It has one fewer than frames, so the last is infinite."""
    links: Layout
    """`JOIN` and `TO_PREVIOUS` for each frame. Both are infinite for an instance's first."""


@helper
def pack_edge(length: float, first: int, second: int) -> int:
    """The edge of this length between two frame numbers."""
    length_bits = int(np.float32(length).view(np.int32))
    return (length_bits << 32) | ((first & FRAME_BITS) << 16) | (second & FRAME_BITS)


@helper
def ends_of(edge: int) -> tuple[int, int]:
    """The two frame numbers of an edge."""
    return (edge >> 16) & FRAME_BITS, edge & FRAME_BITS


@helper
def sort_edges(edges: Pointer, count: int) -> None:
    """Shell's sort, in place: numba's own allocates on each call, and most lists here hold a handful."""
    gap = count
    while gap > 1:
        gap = (gap // 3) | 1 if gap > 12 else 1  # an odd number
        for end in range(gap, count):
            edge = edges[end]
            place = end
            while place >= gap and edges[place - gap] > edge:
                edges[place] = edges[place - gap]
                place -= gap
            edges[place] = edge


def trees_of(layout: Layout) -> Trees:
    """The tree of each instance of a block, by Euclidean distance."""
    edges = np.empty(len(layout.frames), np.int64)
    links = np.empty((len(layout.frames), LINK_WIDTH), np.float32)
    panel_memory, squares = solo_memory(layout)
    squares_to_tree, join_lengths = np.empty_like(squares), np.empty_like(squares)
    ranks = np.empty(len(squares), np.int64)
    _grow_trees(layout, edges, links, panel_memory, squares, squares_to_tree, join_lengths, ranks)
    return Trees(edges, lay_out(links, layout.offsets, layout.order))


@jit()
def _grow_trees(
    layout: Layout,
    edges: Array,
    links: Array,
    panel_memory: Array,
    squares: Array,
    squares_to_tree: Array,
    join_lengths: Array,
    ranks: Array,
) -> None:
    """Fill `edges` and `links`. The rest is scratch memory.

    `ranks[t]` frames joined the tree before frame t, and `join_lengths` is in that order.
    """
    for instance in range(len(layout.order)):
        solo = solo_panel(layout, instance, panel_memory)
        first, length = layout.offsets[instance], solo.longest
        for t in range(length):
            squares_to_tree[t] = INFINITY
            ranks[t] = -1

        # Prim's algorithm. Linking each frame to the one that joined just before it, and not to its
        # nearest, gives the same clusters at every distance, and those are all that q2 and q5 ask about.
        previous = current = 0
        for rank in range(length):
            ranks[current] = rank
            join_lengths[rank] = np.sqrt(squares_to_tree[current])
            links[first + current, JOIN] = join_lengths[rank]
            edges[first + rank] = pack_edge(join_lengths[rank], previous, current)
            point = pointer(layout.frames, (first + current) * solo.width)
            fill_squared_distances(point, solo, pointer(squares, 0))
            previous = current
            shortest = INFINITY
            for t in range(length):
                squares_to_tree[t] = min(squares_to_tree[t], squares[t]) if ranks[t] < 0 else INFINITY
                if squares_to_tree[t] < shortest:
                    shortest = squares_to_tree[t]
                    current = t
        sort_edges(pointer(edges, first), length)

        links[first, TO_PREVIOUS] = INFINITY
        for t in range(1, length):
            longest = ZERO
            for rank in range(min(ranks[t - 1], ranks[t]), max(ranks[t - 1], ranks[t])):
                longest = max(longest, join_lengths[rank + 1])
            links[first + t, TO_PREVIOUS] = longest

"""Milliseconds that Higra takes for the max-tree and min-tree of each photo of a .npy file."""

import sys
import timeit

import higra
import numpy as np

photos = np.load(sys.argv[1])


def milliseconds(graph):
    def build():
        for photo in photos:
            higra.component_tree_max_tree(graph, photo)
            higra.component_tree_min_tree(graph, photo)

    return 1000 * min(timeit.repeat(build, number=1, repeat=3)) / len(photos)


# The graph is made beforehand, and the faster of Higra's two kinds counts.
kinds = higra.get_4_adjacency_graph, higra.get_4_adjacency_implicit_graph
print(min(milliseconds(kind(photos[0].shape)) for kind in kinds))

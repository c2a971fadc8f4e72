"""Closeness and betweenness from one search for each class of twins (Brandes 2001).

Twins are joined to each other and to the same other nodes, as two directors are who sit on the same boards. A class of
m twins is one node here. It counts m times as a source, as a target and as a step on a path.
"""

import numpy as np

from toolkit.core.kernels import kernel

_UNSEEN = 2**31 - 1


@kernel(error_model="numpy")
def search_from(
    sources: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, twins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each source's total distance to all it reaches, and each node's share of the shortest paths from the sources.

    The graph is in compressed rows, `starts` and `neighbours`, and `twins` is the size of each class.
    """
    nodes = len(twins)
    total_distance, between = np.zeros(len(sources)), np.zeros(nodes)
    paths, onward = np.zeros(nodes), np.zeros(nodes)
    distance, queue = np.empty(nodes, np.int32), np.empty(nodes + 1, np.uint32)
    nearer, farther = np.empty(len(neighbours) + 1, np.uint32), np.empty(len(neighbours) + 1, np.uint32)
    for node in range(nodes):
        distance[node] = _UNSEEN
    for position in range(len(sources)):
        source = sources[position]
        queue[0], distance[source] = source, 0
        visited, reached, steps = 0, 1, 0
        while visited < reached:
            here = queue[visited]
            visited += 1
            next_distance = distance[here] + 1
            # Always written and only sometimes kept: a branch here is mispredicted too often.
            for edge in range(starts[here], starts[here + 1]):
                there = neighbours[edge]
                known = distance[there]
                queue[reached] = there
                reached += known == _UNSEEN
                nearer[steps], farther[steps] = here, there
                steps += known >= next_distance
                distance[there] = known if known < next_distance else next_distance

        paths[source] = 1 / twins[source]  # of its class, only the source itself starts a path
        for step in range(steps):
            paths[farther[step]] += paths[nearer[step]] * twins[nearer[step]]
        for step in range(steps - 1, -1, -1):
            there = farther[step]
            onward[nearer[step]] += twins[there] * (1 / paths[there] + onward[there])

        onward[source], total = 0.0, twins[source] - 1
        for visit in range(reached):
            here = queue[visit]
            total += twins[here] * distance[here]
            between[here] += twins[source] * paths[here] * onward[here]
            distance[here], paths[here], onward[here] = _UNSEEN, 0.0, 0.0
        total_distance[position] = total
    return total_distance, between

from toolkit.cluster.hierarchical.hierarchy import linkage

__all__ = ["linkage"]

from toolkit.cluster.hierarchical.hierarchy import ward

__all__ = ["ward"]

from toolkit.plot.partitions import dendrogram

__all__ = ["dendrogram"]

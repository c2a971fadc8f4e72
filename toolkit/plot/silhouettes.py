from toolkit.plot.partitions import silhouette_profile

__all__ = ["silhouette_profile"]

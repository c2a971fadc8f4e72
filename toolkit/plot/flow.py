from toolkit.plot.partitions import cluster_flow

__all__ = ["cluster_flow"]

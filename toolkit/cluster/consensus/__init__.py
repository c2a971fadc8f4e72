"""One partition from several (Strehl and Ghosh 2002)."""

from toolkit.cluster.consensus.combine import METHODS, Consensus, ConsensusMethod, KRule, anmi, consensus

__all__ = ["METHODS", "Consensus", "ConsensusMethod", "KRule", "anmi", "consensus"]

"""One partition from several (Strehl and Ghosh 2002)."""

from toolkit.cluster.consensus.combine import METHODS, ConsensusMethod, KRule, anmi, consensus
from toolkit.cluster.consensus.result import Consensus

__all__ = ["METHODS", "Consensus", "ConsensusMethod", "KRule", "anmi", "consensus"]

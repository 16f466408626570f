"""Count matrices with a known truth, made to resemble a real one."""

from circdem.simulators.base import Simulator
from circdem.simulators.designed.base import DesignedSimulator
from circdem.simulators.designed.negbin import DesignedNegativeBinomial
from circdem.simulators.designed.thinning import DesignedThinning
from circdem.simulators.negbin import NegativeBinomial
from circdem.simulators.settings import SimulationSettings
from circdem.simulators.simseq import SimSeq
from circdem.simulators.spsimseq import SPsimSeq
from circdem.simulators.thinning import Thinning

SIMULATORS: dict[str, type[Simulator]] = {
    "thinning": Thinning,
    "negbin": NegativeBinomial,
    "spsimseq": SPsimSeq,
    "simseq": SimSeq,
}
DESIGNED_SIMULATORS: dict[str, type[DesignedSimulator]] = {
    "thinning": DesignedThinning,
    "negbin": DesignedNegativeBinomial,
}

__all__ = ["DESIGNED_SIMULATORS", "SIMULATORS", "DesignedSimulator", "SimulationSettings", "Simulator"]

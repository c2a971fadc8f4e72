from .cluster.consensus import anmi as anmi
from .cluster.consensus import consensus as consensus
from .core.errors import InputError as InputError
from .core.labels import adjusted_rand as adjusted_rand
from .core.labels import nmi as nmi
from .core.parallel import progress as progress
from .core.parallel import workers as workers
from .report.switch import switch as switch

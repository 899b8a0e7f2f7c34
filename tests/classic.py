"""abn's model: straight lines, complete rows, and no correction for the design."""

from functools import partial

import bnengine as bn

Dataset = partial(bn.Dataset, curves="none", missing="complete", design_corrections=False)

"""Whether a page may fit models for a result while it is being drawn."""

from bnengine.errors import InputError
from bnengine.search.result import Problem, Result
from bnengine.ui.server import jobs

NEEDS_DATA = "This needs the data behind the network. Load them on the Data page."


def idle_problem(result: Result) -> Problem:
    """A running job holds the fitted models, and the page would stand still until it ended."""
    if result.problem is None:
        raise InputError(NEEDS_DATA)
    if jobs.unfinished():
        raise InputError("This will be worked out when the running job has ended.")
    return result.problem

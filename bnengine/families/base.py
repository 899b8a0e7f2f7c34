"""What a family is. The solvers see its `Traits` and `Prepared`; the rest serves plain numpy.

`eta` holds linear predictors, shaped (rows, predictors), with any offset already added. `ancillary`
holds the parameters that no parent acts on, such as a Gaussian's standard deviation.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.families.measures import MEAN_DIFFERENCE, Measure
from bnengine.terms import Term

_NONE = np.zeros(0)
TRACE = 1e-3
"""Of a row: the weight of an outcome that some rows, such as the controls, happen to lack."""


@dataclass(frozen=True, eq=False)
class Response:
    """A node's values, with what the study design adds to them.

    Attributes:
        values: numbers, or codes into `levels`.
        offset: the log of person-time.
        times: entry into and exit from follow-up, shaped (rows, 2). Entry is -inf where nobody
            enters late.
        sets: each row's matched set, numbered from 0.
        frequencies: how many people each row stands for.
    """

    values: Floats
    levels: tuple[str, ...] = ()
    offset: Floats | None = None
    times: Floats | None = None
    sets: Ints | None = None
    frequencies: Floats | None = None

    @property
    def codes(self) -> Ints:
        return self.values.astype(np.intp)


class Traits(NamedTuple):
    """All that a solver may know of a family. Each default is the choice that assumes least.

    Attributes:
        kernel: which branch of `kernels/rows.py` gives its likelihood.
        n_predictors: linear predictors, each with an intercept and slopes of its own.
        n_ancillary: further parameters, which follow the coefficients.
        max_loglik: what a perfect prediction would score: 0 for probabilities, inf for densities.
        ancillary_floor: below this the likelihood is too flat in them for a search to start from.
        least_squares: it is fitted from the design's QR factor, with no kernel.
        log_odds: the predictors are log odds against one reference level.
        offset: its second response line is added to its predictor.
        dual_bound: its link is canonical, so that the early exit of `newton.py` is valid.
        mergeable: rows with equal parents can be replaced by their mean response.
        third_derivatives: `curvature_shares` has them, so Firth's penalty needs no differences.
        compares_rows: its likelihood compares rows with each other, and so has no intercept.
    """

    kernel: int
    n_predictors: int = 1
    n_ancillary: int = 0
    max_loglik: float = np.inf
    ancillary_floor: float = -np.inf
    least_squares: bool = False
    log_odds: bool = False
    offset: bool = False
    dual_bound: bool = False
    mergeable: bool = False
    third_derivatives: bool = False
    compares_rows: bool = False


class Prepared(NamedTuple):
    """A response as its kernel reads it.

    Attributes:
        start: the intercepts and ancillary parameters of the model without parents.
        information: what one row tells about each of them there, for a random intercept's scale.
        lines: shaped (lines, rows); None where they are the columns of the node's own term.
        constant: the part of the log-likelihood that the kernel leaves out.
        tally: two lines of sums over the rows, for the part that only ancillaries enter.
    """

    start: Floats = _NONE
    information: Floats = _NONE
    lines: Floats | None = None
    constant: float = 0.0
    tally: Floats = np.zeros((2, 0))


class Margins(NamedTuple):
    """What must not fall for a row to become no less likely: `contrasts[kinds[row]] @ eta[row]`."""

    kinds: Ints
    contrasts: Floats


class Piece(NamedTuple):
    """Some rows of a node, seen as a simpler family. A node's log-likelihood sums its pieces'."""

    family: str
    rows: Bools | None
    values: Floats
    levels: tuple[str, ...]


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    link: ClassVar[str]

    categorical: ClassVar[bool] = False
    """Whether its values are levels."""
    ordered: ClassVar[bool] = False
    """Whether those run from lowest to highest, and so have no reference."""
    count: ClassVar[bool] = False
    """Whether its values are whole numbers from 0, which may have person-time."""
    lowest: ClassVar[float] = -np.inf
    """No value may be lower."""
    needs: ClassVar[str] = ""
    """The values that it takes, and what to do about one that it cannot, for a refusal."""
    otherwise: ClassVar[str] = "Make it Gaussian, or correct that value."
    followed_up: ClassVar[bool] = False
    """Whether it has `times`. Such a variable ends the story, and is no parent."""
    random_intercept: ClassVar[bool] = False
    """If not, clusters widen its errors and its penalty, as a survey's sampling units do."""
    least_squares: ClassVar[bool] = False
    """Whether it is a linear model, whose intervals come from the t distribution."""
    ancillary_name: ClassVar[str | None] = None
    """The heading of its one ancillary parameter in the diagnostics."""
    firth_family: ClassVar[str | None] = None
    """The family, itself or a simpler one, whose Firth penalty serves when it is separated."""
    overdispersed_family: ClassVar[str | None] = None
    """The family to take in its place if the values vary too much."""
    bayes_with_clusters: ClassVar[bool] = False
    """Whether one variance describes its random intercepts, as the Bayesian score needs."""
    expected_information: ClassVar[bool] = False
    """Whether its standard errors take the ancillary as known and use `possible_scores`."""

    def marginal_measures(self, y: Response) -> tuple[Measure, ...]:
        """The ways to compare two of its means."""
        return (MEAN_DIFFERENCE,)

    @abstractmethod
    def measure(self, y: Response) -> Measure:
        """What a slope means once the link is undone."""

    @abstractmethod
    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        """The simplest way in which such a variable is a parent."""

    def wider_term(self, name: str, levels: tuple[str, ...]) -> Term | None:
        """Another way, other than a spline, that the criterion may pay for."""
        return None

    def traits(self, y: Response) -> Traits:
        """A family has this and `prepare`, or else `pieces`."""
        raise NotImplementedError(self.name)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        raise NotImplementedError(self.name)

    @abstractmethod
    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Each row's log-likelihood."""

    @abstractmethod
    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """The derivatives of `logpdf` by `eta`, then by any ancillaries not taken as known."""

    @abstractmethod
    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        """A column of expected values, or the probability of each level, the reference first."""

    @abstractmethod
    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Each row's residual over its standard deviation."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        """A value, or the code of a level, for each row."""

    def draw_response(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Response:
        return Response(self.draw(rng, eta, ancillary))

    def pieces(self, y: Response) -> list[Piece]:
        """One for each of its linear predictors, if the solvers cannot take it whole."""
        return []

    def after_fit(self, y: Response, eta: Floats, weights: Floats, ancillary: Floats) -> Floats:
        """Its ancillary parameters, with any that the solver's likelihood does without."""
        return ancillary

    def row_gradients(
        self, y: Response, design: Floats, eta: Floats, ancillary: Floats, weights: Floats
    ) -> Floats:
        """Each row's share of the gradient by the parameters, before it is weighted."""
        gradient, k = self.gradient(y, eta, ancillary), eta.shape[1]
        by_coefficient = (gradient[:, :k, None] * design[:, None, :]).reshape(len(design), -1)
        return np.hstack([by_coefficient, gradient[:, k:]])

    def stand_in(self, y: Response, weights: Floats) -> Floats | None:
        """Columns whose linear regression resembles its model, where its own term will not do."""
        return None

    def predictor_measures(self, y: Response) -> list[Measure]:
        return [self.measure(y)] * len(self.predictor_labels(y.levels))

    def predictor_labels(self, levels: tuple[str, ...]) -> tuple[str | None, ...]:
        """What each linear predictor is about; None where there is nothing to tell apart."""
        return (None,)

    def reported_levels(self, levels: tuple[str, ...]) -> range:
        """The columns of `mean` that are worth showing."""
        return range(max(len(levels), 1))

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        """A typical linear predictor and ancillary parameters, for a made-up network."""
        return 0.0, np.ones(1)

    def natural(self, ancillary: Floats) -> Floats:
        """The kernel's ancillary parameters as the methods here take them."""
        return ancillary

    def margins(self, y: Response) -> Margins | None:
        """For the test of separation; None if there is no such test."""
        return None

    def possible_scores(self, eta: Floats, ancillary: Floats) -> Iterator[Floats]:
        """Arrays shaped like `eta` whose outer products sum to each row's expected information."""
        raise NotImplementedError(self.name)

    def firth_rows(self, y: Response, halves: list[Floats]) -> list[tuple[Floats, Floats]]:
        """Values, and each row's share in them, whose ordinary fit is Firth's.

        `halves` are half the rows' leverages, one array for each of `possible_scores`.
        """
        raise NotImplementedError(self.name)

"""The sums over a block of rows that a regression needs, written so that they vectorise."""

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, inner
from bnengine.families.kernels.vector_math import pair

_LEADING = 5


@inlined
def _four(x: Floats, columns: Ints, first: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Loops take four columns at a time, to load less. Past the end, the last one stands in."""
    last = len(columns) - 1
    return (
        x[columns[min(first, last)]],
        x[columns[min(first + 1, last)]],
        x[columns[min(first + 2, last)]],
        x[columns[min(first + 3, last)]],
    )


@inner
def predict(x: Floats, columns: Ints, coefficients: Floats, eta: Floats) -> None:
    """The linear predictors of one block."""
    for a in range(len(eta)):
        own, line = coefficients[a * len(columns) : (a + 1) * len(columns)], eta[a]
        line[:] = own[0]
        for j in range(1, len(own), 4):
            x0, x1, x2, x3 = _four(x, columns, j)
            b0 = own[j]
            b1 = own[j + 1] if j + 1 < len(own) else 0.0
            b2 = own[j + 2] if j + 2 < len(own) else 0.0
            b3 = own[j + 3] if j + 3 < len(own) else 0.0
            for i in range(len(line)):
                line[i] += b0 * x0[i] + b1 * x1[i] + b2 * x2[i] + b3 * x3[i]


@inner
def add_products(u: Floats, v: Floats, x: Floats, columns: Ints, totals: Floats) -> None:
    """Add Σ u·v·column to the total of each column."""
    for j in range(0, len(columns), 4):
        x0, x1, x2, x3 = _four(x, columns, j)
        s0 = s1 = s2 = s3 = 0.0
        for i in range(len(u)):
            product = u[i] * v[i]
            s0 += product * x0[i]
            s1 += product * x1[i]
            s2 += product * x2[i]
            s3 += product * x3[i]
        for k in range(min(4, len(columns) - j)):
            totals[j + k] += (s0, s1, s2, s3)[k]


@inner
def _leading_sums(
    residual: Floats, curvature: Floats, x: Floats, columns: Ints
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The gradient and the lower information of the intercept and the next four columns.

    Most models have no more, and one loop for all their sums loads each value once.
    """
    x1, x2, x3, x4 = _four(x, columns, 1)
    g0 = g1 = g2 = g3 = g4 = h00 = h10 = h11 = h20 = h21 = 0.0
    h22 = h30 = h31 = h32 = h33 = h40 = h41 = h42 = h43 = h44 = 0.0
    for i in range(len(residual)):
        r, c, v1, v2, v3, v4 = residual[i], curvature[i], x1[i], x2[i], x3[i], x4[i]
        c1, c2, c3, c4 = c * v1, c * v2, c * v3, c * v4
        g0, g1, g2, g3, g4 = g0 + r, g1 + r * v1, g2 + r * v2, g3 + r * v3, g4 + r * v4
        h00, h10, h20, h30, h40 = h00 + c, h10 + c1, h20 + c2, h30 + c3, h40 + c4
        h11, h21, h31, h41 = h11 + c1 * v1, h21 + c2 * v1, h31 + c3 * v1, h41 + c4 * v1
        h22, h32, h42 = h22 + c2 * v2, h32 + c3 * v2, h42 + c4 * v2
        h33, h43, h44 = h33 + c3 * v3, h43 + c4 * v3, h44 + c4 * v4
    lower = h00, h10, h11, h20, h21, h22, h30, h31, h32, h33, h40, h41, h42, h43, h44
    return (g0, g1, g2, g3, g4), lower


@inner
def add_derivatives(
    x: Floats,
    columns: Ints,
    k: int,
    residual: Floats,
    curvature: Floats,
    gradient: Floats,
    information: Floats,
) -> None:
    """The chain rule, from the derivatives by k predictors to those by their coefficients.

    Of the information, each pair of predictors gets the lower triangle of its block.
    """
    p, ones = len(columns), x[columns[0]]
    lead = min(p, _LEADING)
    for a in range(k):
        add_products(residual[a], ones, x, columns[lead:], gradient[a * p + lead :])
        for b in range(a + 1):
            weights = curvature[pair(a, b)]
            slopes, lower = _leading_sums(residual[a], weights, x, columns)
            for j in range(lead):
                gradient[a * p + j] += slopes[j] if a == b else 0.0
                for m in range(j + 1):
                    information[a * p + j, b * p + m] += lower[pair(j, m)]
            for j in range(lead, p):
                totals = information[a * p + j][b * p :]
                add_products(weights, x[columns[j]], x, columns[: j + 1], totals)
    for a in range(len(residual) - k):
        u, across = k * p + a, pair(k, 0) + 2 * a
        add_products(residual[k + a], ones, x, columns[:1], gradient[u:])
        add_products(curvature[across], ones, x, columns, information[u])
        add_products(curvature[across + 1], ones, x, columns[:1], information[u][u:])

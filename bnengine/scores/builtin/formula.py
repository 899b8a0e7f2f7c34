"""A score typed as arithmetic. Nothing typed is run as Python."""

import ast
import math
import operator
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from simpleeval import InvalidExpression, SimpleEval

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.models.inflation import weights_effect
from bnengine.models.views import sample_size
from bnengine.scores.base import Description, Option
from bnengine.scores.builtin.additive import OnAdditiveModel, on_additive_model

NAMES = ("loglik", "parameters", "rows", "nodes", "parents")
_FUNCTIONS = {
    "log": lambda x: np.log(x),  # The bare ufuncs would write into a second argument.
    "exp": lambda x: np.exp(x),
    "sqrt": lambda x: np.sqrt(x),
    "abs": lambda x: np.abs(x),
    "min": lambda x, y: np.minimum(x, y),
    "max": lambda x, y: np.maximum(x, y),
}
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SYNTAX = (ast.Expr, ast.Constant, ast.Name, ast.BinOp, ast.UnaryOp, ast.Call)
_MAX_LENGTH = 300


@dataclass(frozen=True)
class Formula(OnAdditiveModel):
    formula: str = "loglik - parameters / 2 * log(rows)"

    name = "formula"
    regressions = False  # The stand-in would not know its penalty.
    summary = f"Your own arithmetic on {', '.join(NAMES)}. Higher is better."

    def describe(self, families: Collection[str]) -> Description:
        return on_additive_model(Description("a formula of the authors' own"), families)

    def penalty(self, data: Dataset) -> None:
        return None

    def finish(
        self, data: Dataset, children: Ints, value: Floats, df: Floats, n_parents: Ints
    ) -> Floats:
        rows = np.array([sample_size(data, node) for node in sorted(data.nodes)])[children]
        scores = self._evaluate(value, df * weights_effect(data), rows, len(data.nodes), n_parents)
        if (wrong := ~(scores < np.inf)).any():
            s = wrong.argmax()
            raise InputError(
                f"The formula gives {scores[s]} for a model with {n_parents[s]} parents and "
                f"{df[s]:.0f} parameters. Look for a division by zero, or the log or root of a "
                "negative number."
            )
        return scores

    @property
    def options(self) -> Mapping[str, Option]:
        return {"formula": self.formula}

    def with_options(self, options: Mapping[str, Option]) -> "Formula":
        score = Formula(str(options["formula"]))
        score._evaluate(np.array([-100.0]), 3, 100, 5, 1)
        return score

    def _evaluate(self, *values: Floats | Ints | int) -> Floats:
        if len(self.formula) > _MAX_LENGTH:
            raise InputError(f"The formula is longer than {_MAX_LENGTH} characters.")
        names = {name: np.array(value, float) for name, value in zip(NAMES, values, strict=True)}
        evaluator = SimpleEval(_OPERATORS, _FUNCTIONS, names | {"pi": math.pi})
        evaluator.nodes = {kind: evaluator.nodes[kind] for kind in _SYNTAX}
        try:
            # Parsing as one expression first refuses "a; b", of which simpleeval would read "a".
            tree = ast.parse(self.formula.replace("^", "**").strip(), mode="eval").body
            with np.errstate(all="ignore"):
                scores = np.zeros(np.shape(values[0]))
                scores += evaluator.eval(self.formula, tree)
            return scores
        except (InvalidExpression, SyntaxError, TypeError, ValueError, ArithmeticError):
            raise InputError(
                f"The formula cannot be read. Write it with numbers, + - * / ^, the names "
                f"{', '.join(NAMES)} and the functions {', '.join(_FUNCTIONS)}, as in "
                f"{Formula.formula}."
            ) from None


SCORES = (Formula(),)

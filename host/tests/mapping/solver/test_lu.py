import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.lu import Elimination
from nosework.mapping.solver.stencil import Stencil, StencilMatrix


def random_stencil(random):
    mask = random.random(random.integers(1, 16, 2)) < random.uniform(0.4, 1)
    mask[0, 0] = True
    return Stencil(mask)


@settings(deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.booleans())
def test_an_unsymmetric_system_matches_dense_algebra(seed, transposed):
    random = np.random.default_rng(seed)
    stencil = random_stencil(random)
    rows = -random.random(stencil.neighbours.shape) * (
        random.random(stencil.neighbours.shape) < 0.6
    )
    rows[:, stencil.centre] = 0.1 - rows.sum(1)
    dense = np.zeros((stencil.size, stencil.size + 1))  # the last column takes what is off the mask
    dense[np.arange(stencil.size)[:, None], stencil.neighbours] = rows
    dense, rhs = dense[:, :-1], random.normal(size=(stencil.size, 11))
    found = Elimination(stencil).factorise(rows).solve(rhs, transposed)
    expected = np.linalg.solve(dense.T if transposed else dense, rhs)
    np.testing.assert_allclose(found, expected, atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize("seed", range(5))
def test_draws_and_the_determinant_match_dense_algebra(seed):
    random = np.random.default_rng(seed)
    stencil = random_stencil(random)
    matrix, size = StencilMatrix.zeros(stencil, 2), 2 * stencil.size
    cells = np.array([stencil.neighbour(0, 0), stencil.neighbour(1, 1), stencil.neighbour(0, 1)])
    matrix.add_squares(cells, np.array([0, 1, 0]), random.normal(size=cells.shape))
    matrix.add_diagonal(np.array(0.1))
    dense = np.array([(matrix @ unit.reshape(-1, 2)).ravel() for unit in np.eye(size)])
    factor = Cholesky(stencil, 2)
    factor.factorise(matrix)
    root = factor.draw(np.eye(size).reshape(-1, 2, size)).reshape(size, size)
    np.testing.assert_allclose(root @ root.T, np.linalg.inv(dense), atol=1e-9)
    assert factor.log_determinant() == pytest.approx(np.linalg.slogdet(dense)[1])

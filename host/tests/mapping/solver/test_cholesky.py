import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nosework.mapping.solver import schedule
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import Stencil, StencilMatrix


def random_system(mask, unknowns, random):
    """The same least-squares Hessian as a stencil matrix and, built apart from it, densely."""
    stencil = Stencil(mask)
    steps = [(up, right) for up in range(2) for right in range(2)]
    cells = np.repeat([stencil.neighbour(*step) for step in steps], unknowns, 0)
    which = np.tile(np.arange(unknowns), len(steps))
    slopes = random.normal(size=cells.shape)
    diagonal = random.uniform(0.01, 1, (stencil.size, unknowns))
    matrix = StencilMatrix.zeros(stencil, unknowns)
    matrix.add_squares(cells, which, slopes)
    matrix.add_diagonal(diagonal)
    jacobian = np.zeros((stencil.size, diagonal.size))
    term, row = np.nonzero(cells >= 0)
    jacobian[row, cells[term, row] * unknowns + which[term]] = slopes[term, row]
    return matrix, jacobian.T @ jacobian + np.diag(diagonal.ravel())


@settings(max_examples=60)
@given(
    shape=st.tuples(st.integers(1, 18), st.integers(1, 18)),
    fill=st.sampled_from([0.1, 0.5, 0.8, 1.0]),
    unknowns=st.sampled_from([1, 3]),
    sides=st.sampled_from([1, 2, 40]),
    seed=st.integers(0, 999),
)
def test_agrees_with_dense_algebra(shape, fill, unknowns, sides, seed):
    random = np.random.default_rng(seed)
    mask = random.random(shape) < fill
    mask[0, 0] = True
    matrix, dense = random_system(mask, unknowns, random)
    factor = Cholesky(matrix.stencil, unknowns)
    factor.factorise(matrix)
    cells = mask.sum()
    rhs = random.normal(size=(cells, unknowns, sides))
    inverse = np.linalg.inv(dense)
    blocks = np.einsum("aiaj->aij", inverse.reshape(cells, unknowns, cells, unknowns))
    solution = (inverse @ rhs.reshape(-1, sides)).reshape(rhs.shape)
    np.testing.assert_allclose(factor.inverse_diagonal(), blocks, atol=1e-8)
    np.testing.assert_allclose(factor.solve(rhs), solution, atol=1e-8)
    np.testing.assert_allclose(matrix @ solution[:, :, 0].copy(), rhs[:, :, 0], atol=1e-8)


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_threads_do_not_change_the_result(threads, monkeypatch):
    monkeypatch.setattr(schedule, "SMALLEST_SHARE", 0)
    random = np.random.default_rng(threads)
    matrix, _ = random_system(random.random((25, 30)) < 0.85, 3, random)
    rhs = random.normal(size=(matrix.stencil.size, 3))
    results = []
    for count in (1, threads):
        factor = Cholesky(matrix.stencil, 3, count)
        factor.factorise(matrix)
        results.append(np.dstack([factor.solve(rhs), factor.inverse_diagonal()]))
    np.testing.assert_allclose(*results, rtol=1e-12, atol=1e-12)


def test_an_indefinite_matrix_is_refused_and_leaves_no_factor():
    matrix, _ = random_system(np.ones((9, 9), bool), 1, np.random.default_rng(0))
    factor = Cholesky(matrix.stencil, 1)
    factor.factorise(matrix)
    matrix.blocks[40, 0] = -1
    with pytest.raises(np.linalg.LinAlgError):
        factor.factorise(matrix)
    with pytest.raises(ValueError, match="no matrix"):
        factor.solve(np.ones((81, 1)))


def test_a_row_that_couples_far_cells_is_refused():
    matrix = StencilMatrix.zeros(Stencil(np.ones((1, 3), bool)), 1)
    with pytest.raises(ValueError, match="more than 1 apart"):
        matrix.add_squares(np.array([[0], [2]], np.int32), np.zeros(2, int), np.ones((2, 1)))

"""Any kind of example as a row of numbers."""

from dataclasses import field
from typing import Any, Self

from mercer._batch import Batch
from mercer._metadata import Metadata
from mercer._projections import BaseProjection
from mercer._session import Choices, whole_number
from mercer._spec import parameters, spec_of, write_spec
from mercer.kernels import Kernel


@parameters
class Embedder(BaseProjection):
    """A transformer from bags, signals, strings, graphs or any other input to vectors, for any other estimator.

    The vectors are the leading principal components under the kernel that `Classifier` starts from, so their distances
    approach those of its feature space. No labels are used.

    Parameters
    ----------
    n_components
        The number of columns. There are fewer if the training examples are fewer.
    embedding, kernel
        As for `Classifier`, but with one value for each parameter.

    Notes
    -----
    `Machine` describes the other parameters and the fitted attributes.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> mercer.Embedder(5).fit_transform(bags).shape
    (20, 5)
    >>> pipeline = make_pipeline(mercer.Embedder(5), LogisticRegression()).fit(bags, y)
    >>> pipeline.predict(bags[:2]).tolist()
    ['narrow', 'wide']
    """

    n_components: int = field(default=100, kw_only=False)
    kernel: Kernel | str | None = None
    scale: str | None = None
    rank: int | str = "auto"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vectors' axes from the examples `X`. `y` is ignored."""
        return self._fit(X, None)

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        components = min(whole_number("n_components", self.n_components), batch.count)
        choices.kernel = None if self.kernel == "precomputed" else spec_of("kernel", self.kernel)
        choices.learner = write_spec("pca", components=components)
        choices.search = True
        choices.describes_by_views = True

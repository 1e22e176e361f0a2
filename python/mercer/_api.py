"""The names that `mercer` gives, gathered so that it can import them when the first is used."""

from mercer import embeddings, kernels
from mercer._base import Approximation, Claim, Machine
from mercer._data import Data
from mercer._embedder import Embedder
from mercer._evaluation import Baseline, Evaluation, evaluate
from mercer._examples import Examples
from mercer._findings import Finding
from mercer._functions import Comparison, gram, two_sample_test
from mercer._kinds import Bag, Graph, Histogram, Signal
from mercer._loading import load
from mercer._methods import DensityEstimator, GaussianProcess, KernelLogisticRegression, KernelQuantileRegressor
from mercer._populations import Population, Populations, populations
from mercer._projections import KernelDiscriminantAnalysis, KernelPCA
from mercer._reading import read
from mercer._reports import Contrast, Explanation, Report
from mercer._ridge import KernelRidge
from mercer._session import MercerWarning
from mercer._survival import SurvivalModel
from mercer._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from mercer._tuned import Classifier, Regressor

__all__ = [
    "SVC",
    "SVR",
    "Approximation",
    "Bag",
    "Baseline",
    "Claim",
    "Classifier",
    "Comparison",
    "Contrast",
    "Data",
    "DensityEstimator",
    "Embedder",
    "Evaluation",
    "Examples",
    "Explanation",
    "Finding",
    "GaussianProcess",
    "Graph",
    "Histogram",
    "KernelDiscriminantAnalysis",
    "KernelLogisticRegression",
    "KernelPCA",
    "KernelQuantileRegressor",
    "KernelRidge",
    "Machine",
    "MercerWarning",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Population",
    "Populations",
    "Regressor",
    "Report",
    "Signal",
    "SurvivalModel",
    "embeddings",
    "evaluate",
    "gram",
    "kernels",
    "load",
    "populations",
    "read",
    "two_sample_test",
]

# Pickles and tracebacks then hold the public names, which do not move.
for _name in set(__all__) - {"embeddings", "kernels"}:
    globals()[_name].__module__ = "mercer"

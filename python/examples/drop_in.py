"""A scikit-learn pipeline in which only the import of SVC has changed."""

from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mercer import SVC

X, y = load_wine(return_X_y=True)
search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1, 10], "svc__gamma": [0.01, 0.1]}).fit(X, y)
print(f"accuracy {search.best_score_:.3f} with {search.best_params_}")
print(f"support vectors by class: {search.best_estimator_[-1].n_support_}")

"""Times statsmodels' default fit of a three-regime switching autoregression to a CSV's column y."""
import json
import sys
import time
import warnings

import pandas as pd
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

warnings.simplefilter("ignore")
y = pd.read_csv(sys.argv[1])["y"].to_numpy()
began = time.perf_counter()
model = MarkovRegression(y[1:], k_regimes=3, exog=y[:-1], switching_variance=True)
fit = model.fit()
print(json.dumps({"seconds": time.perf_counter() - began, "logLikelihood": fit.llf}))

"""Scores LightGBM, at its defaults and stopped early, and a linear model: TRAIN.csv TEST.csv TARGET [FEATURES]."""
import json
import sys
import warnings

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split

warnings.simplefilter("ignore")
train, test = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
both = pd.concat([train, test], ignore_index=True)
y = both.pop(sys.argv[3])
x = pd.get_dummies(both[sys.argv[4].split(",")] if len(sys.argv) > 4 else both, dtype=float).to_numpy(float)
classes = not pd.api.types.is_numeric_dtype(y) or y.nunique() == 2
y = pd.factorize(y)[0] if classes else y.to_numpy(float)
known, new = np.arange(len(train)), np.arange(len(train), len(y))
inner, held = train_test_split(known, test_size=0.2, random_state=1, stratify=y[known] if classes else None)
filled = np.where(np.isnan(x), np.nanmedian(x[known], 0), x)
scaled = (filled - filled[known].mean(0)) / np.maximum(filled[known].std(0), 1e-12)
trees = lgb.LGBMClassifier if classes else lgb.LGBMRegressor


def score(make, x):
    """For numbers, the density is normal, with the error of a second fit on held-out training rows."""
    model = make().fit(x[known], y[known])
    if classes:
        p = model.predict_proba(x[new])
        own = p[np.arange(len(new)), y[new]]
        return {"nll": -np.log(own.clip(1e-15)).mean(), "error": (p.argmax(1) != y[new]).mean()}
    variance = np.mean((make().fit(x[inner], y[inner]).predict(x[held]) - y[held]) ** 2)
    square = np.mean((model.predict(x[new]) - y[new]) ** 2)
    return {"nll": 0.5 * (np.log(2 * np.pi * variance) + square / variance), "error": np.sqrt(square)}


slow = {"learning_rate": 0.05, "verbose": -1}
stopped = trees(n_estimators=5000, **slow).fit(
    x[inner], y[inner], eval_set=[(x[held], y[held])], callbacks=[lgb.early_stopping(50, verbose=False)]
)
print(json.dumps({
    "linear": score(LogisticRegression if classes else LinearRegression, scaled),
    "default": score(lambda: trees(verbose=-1), x),
    "stopped": score(lambda: trees(n_estimators=stopped.best_iteration_, **slow), x),
}))

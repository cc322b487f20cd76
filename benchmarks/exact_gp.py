"""An exact Gaussian process in GPyTorch, as its regression tutorial trains one.

usage: exact_gp.py TRAIN.csv TEST.csv RMSE [--cholesky] [--double]

The target is the last column. Prints the seconds of training and of one prediction after the whole run,
and at the first step whose test RMSE is at most RMSE.
"""

import json
import sys
import time

import gpytorch
import numpy as np
import torch

STEPS = 50


class Exact(gpytorch.models.ExactGP):
    def __init__(self, x, y):
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.mean = gpytorch.means.ZeroMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(ard_num_dims=x.shape[1]))

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))


def main():
    train, test = (np.loadtxt(name, delimiter=",", skiprows=1) for name in sys.argv[1:3])
    center, sd = train.mean(0), train.std(0)
    dtype = torch.float64 if "--double" in sys.argv else torch.float32
    train, test = (torch.tensor((rows - center) / sd, dtype=dtype) for rows in (train, test))
    x, y = train[:, :-1].contiguous(), train[:, -1].contiguous()
    torch.manual_seed(1)
    model = Exact(x, y)
    evidence = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    adam = torch.optim.Adam(model.parameters(), lr=0.1)
    result, trained = {}, 0.0
    with gpytorch.settings.max_cholesky_size(10**9 if "--cholesky" in sys.argv else 800):
        for step in range(1, STEPS + 1):
            began = time.perf_counter()
            model.train()
            adam.zero_grad()
            (-evidence(model(x), y)).backward()
            adam.step()
            trained += time.perf_counter() - began
            if "reachedSeconds" in result and step < STEPS:
                continue
            began = time.perf_counter()
            model.eval()
            with torch.no_grad(), gpytorch.settings.skip_posterior_variances():
                errors = model(test[:, :-1]).mean - test[:, -1]
            result["rmse"] = float(errors.square().mean().sqrt() * sd[-1])
            result["seconds"] = trained + time.perf_counter() - began
            if result["rmse"] <= float(sys.argv[3]) and "reachedSeconds" not in result:
                result.update(reachedStep=step, reachedSeconds=result["seconds"])
    print(json.dumps(result, indent=1))


main()

"""The peer for StackedStep.java: the same training step, hand-written in eager PyTorch.

A stack of mixtures with 4 linear Gaussian experts and a noisy top-2 gate takes fused Adam steps
on batches of 64. Prints model-steps a second: the median of three runs, at the better of one
thread and all. Unlike Synod's figure, it has no validation or other work around the steps.
"""

import argparse
import math
import statistics
import time

import torch
import torch.nn.functional as F

EXPERTS, K, BATCH, TERMS, ROWS = 4, 2, 64, 5, 6400
IMPORTANCE_LOSS = 0.1


def imbalance(use):
    return EXPERTS * use.square().sum(1) / use.sum(1).square() - 1


def model_steps_per_second(replicas, steps, load_loss):
    x, y = torch.randn(ROWS, TERMS), torch.randn(ROWS)
    gate, noise, experts = (0.3 * torch.randn(replicas, EXPERTS, TERMS) for _ in range(3))
    log_sd = torch.zeros(replicas, EXPERTS)
    weights = [w.requires_grad_() for w in (gate, noise, experts, log_sd)]
    adam = torch.optim.Adam(weights, 0.01, weight_decay=1 / ROWS, fused=True)

    def step(rows):
        batch = x[rows].T
        clean = gate @ batch  # [replicas, experts, rows]
        noise_sd = F.softplus(noise @ batch)
        noisy = torch.addcmul(clean, torch.randn(EXPERTS, BATCH), noise_sd)
        top, ids = noisy.topk(K + 1 if load_loss else K, 1)
        if load_loss:
            ids = ids[:, :K].contiguous()
        log_weights = (top[:, :K] if load_loss else top).log_softmax(1)
        scale = log_sd.gather(1, ids.flatten(1)).view_as(ids)
        z = (y[rows] - (experts @ batch).gather(1, ids)) * (-scale).exp()
        joint = torch.addcmul(log_weights - scale, z, z, value=-0.5)
        loss = 0.5 * math.log(2 * math.pi) - joint.logsumexp(1).mean(1)
        importance = torch.zeros(replicas, EXPERTS).scatter_add(1, ids.flatten(1), log_weights.exp().flatten(1))
        loss = loss + IMPORTANCE_LOSS * imbalance(importance)
        if load_loss:
            rival = torch.where(noisy > top[:, K:], top[:, K:], top[:, K - 1 : K])
            load = torch.special.ndtr((clean - rival) / noise_sd.clamp_min(1e-3)).sum(2)
            loss = loss + load_loss * imbalance(load)
        adam.zero_grad()
        loss.sum().backward()
        adam.step()

    began = time.perf_counter()
    for _ in range(steps * BATCH // ROWS):
        for rows in torch.randperm(ROWS).split(BATCH):
            step(rows)
    return replicas * steps / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicas", type=int, default=24)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--load-loss", type=float, default=0)
    args = parser.parse_args()
    rates = []
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        runs = [model_steps_per_second(args.replicas, args.steps, args.load_loss) for _ in range(3)]
        rates.append(statistics.median(runs))
    print(round(max(rates)))


if __name__ == "__main__":
    main()

"""The step of `synod bench layer`, hand-written in PyTorch. Prints milliseconds a step, as JSON.

It tries two ways to dispatch: a loop over the experts, and one product padded to the busiest.
"""

import argparse
import json
import math
import statistics
import time

import torch
import torch.nn.functional as F

parser = argparse.ArgumentParser(description=__doc__)
for name, default in dict(experts=512, width=32, hidden=64, batch=8192, top_k=2, repeats=15).items():
    parser.add_argument("--" + name.replace("_", "-"), type=int, default=default)
parser.add_argument("--gate", choices=["topk", "two-level"], default="topk")
parser.add_argument("--noise", action="store_true", help="with both balancing losses")
parser.add_argument("--device", default="cpu")
args = parser.parse_args()
K = args.top_k
torch.manual_seed(1)
torch.set_default_device(args.device)


def learned(*shape):
    return (torch.randn(shape) / math.sqrt(shape[-2])).requires_grad_()


def imbalance(use):
    return 0.01 * (len(use) * use.square().sum() / use.sum().square() - 1)


class Side:
    """A noisy top-k gate over `count` keys."""

    def __init__(self, count):
        self.weights = [learned(args.width, count)]
        if args.noise:
            self.weights.append(torch.zeros(args.width, count, requires_grad=True))

    def __call__(self, x):
        clean = x @ self.weights[0]
        if not args.noise:
            return *clean.topk(K), 0
        sd = F.softplus(x @ self.weights[1]).clamp_min(1e-3)
        noisy = clean.addcmul(sd, torch.randn_like(sd))
        best, keys = noisy.topk(K + 1)
        kth, next_best = best[:, K - 1 : K], best[:, K:]
        load = torch.special.ndtr((clean - kth.where(noisy <= next_best, next_best)) / sd).sum(0)
        return best[:, :K], keys[:, :K], imbalance(load)


grid_rows = max(n for n in range(1, math.isqrt(args.experts) + 1) if args.experts % n == 0)
grid_columns = args.experts // grid_rows
sides = [Side(grid_rows), Side(grid_columns)] if args.gate == "two-level" else [Side(args.experts)]


def route(x):
    logits, chosen, loss = sides[0](x)
    if len(sides) == 2:
        more, columns, other_loss = sides[1](x)
        logits, picks = (logits[:, :, None] + more[:, None]).flatten(1).topk(K)
        chosen = (chosen[:, :, None] * grid_columns + columns[:, None]).flatten(1).gather(1, picks)
        loss = loss + other_loss
    shares, chosen = logits.softmax(1).flatten(), chosen.flatten()
    if args.noise:
        loss = loss + imbalance(torch.zeros(args.experts).index_add(0, chosen, shares))
    return shares, chosen, loss


def looped():
    first = [learned(args.width, args.hidden) for _ in range(args.experts)]
    second = [learned(args.hidden, args.width) for _ in range(args.experts)]

    def compute(x, rows, owners, loads):
        pieces = x.index_select(0, rows).split(loads.tolist())
        return torch.cat([F.relu(p @ a, inplace=True) @ b for p, a, b in zip(pieces, first, second)])

    return first + second, compute


def padded():
    first = learned(args.experts, args.width, args.hidden)
    second = learned(args.experts, args.hidden, args.width)

    def compute(x, rows, owners, loads):
        most = loads.max().item()
        places = torch.arange(len(rows)) + (torch.arange(args.experts) * most + loads - loads.cumsum(0))[owners]
        sources = rows.new_zeros(args.experts * most).index_copy_(0, places, rows)
        inputs = x.index_select(0, sources).unflatten(0, (args.experts, most))
        return (F.relu(inputs @ first, inplace=True) @ second).flatten(0, 1).index_select(0, places)

    return [first, second], compute


def milliseconds(strategy):
    weights, compute = strategy()
    x = torch.randn(args.batch, args.width, requires_grad=True)
    adam = torch.optim.Adam(weights + [w for side in sides for w in side.weights], lr=1e-5, fused=True)
    times = []
    for _ in range(args.repeats + 2):
        began = time.perf_counter()
        adam.zero_grad()
        x.grad = None
        shares, chosen, loss = route(x)
        owners, order = chosen.sort()
        outputs = compute(x, order // K, owners, chosen.bincount(minlength=args.experts))
        y = torch.zeros_like(x).index_add(0, order // K, outputs * shares[order, None])
        (y.square().mean() + loss).backward()
        adam.step()
        if x.is_cuda:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return round(1000 * statistics.median(times[2:]), 1)


found = {strategy.__name__: milliseconds(strategy) for strategy in (looped, padded)}
print(json.dumps(found | {"fastest": min(found.values())}))

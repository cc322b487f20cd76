"""One training step of a sparse MoE layer on CUDA, written by hand in PyTorch several ways.

A step is forward, backward to the weights and the input, and fused Adam, with float32 master
weights and bfloat16 expert products. Prints one JSON line of milliseconds a step for each shape.

Strategies: `loop` and `padded` read the expert loads on the host. `grouped` (PyTorch 2.8 or
later) and `blocked` have static shapes and no host read, so `+graph` replays them as a CUDA graph.
`+compile` adds torch.compile.
"""

import argparse
import json
import math
import statistics
import time

import torch
import torch.nn.functional as F

BF16 = torch.bfloat16


def make_parameter(*shape):
    return (torch.randn(shape) / math.sqrt(shape[-2])).requires_grad_()


def count_loads(expert_ids, expert_count):
    return expert_ids.new_zeros(expert_count).index_add_(0, expert_ids, torch.ones_like(expert_ids))


def run_loop(x, rows, expert_ids, loads, w1, w2):
    parts = x.index_select(0, rows).split(loads.tolist())
    return torch.cat([F.relu(p @ a) @ b for p, a, b in zip(parts, w1.to(BF16).unbind(), w2.to(BF16).unbind())])


def run_padded(x, rows, expert_ids, loads, w1, w2):
    capacity, expert_count = loads.max().item(), len(loads)
    slots = torch.arange(len(rows)) + (torch.arange(expert_count) * capacity + loads - loads.cumsum(0))[expert_ids]
    sources = (torch.arange(expert_count * capacity) % len(x)).index_copy_(0, slots, rows)
    inputs = x.index_select(0, sources).unflatten(0, (expert_count, capacity))
    return (F.relu(inputs @ w1.to(BF16)) @ w2.to(BF16)).flatten(0, 1).index_select(0, slots)


def run_grouped(x, rows, expert_ids, loads, w1, w2):
    offsets = loads.cumsum(0).int()
    hidden = F.relu(torch._grouped_mm(x.index_select(0, rows), w1.to(BF16), offsets))
    return torch._grouped_mm(hidden, w2.to(BF16), offsets)


def run_blocked(x, rows, expert_ids, loads, w1, w2):
    """Pads each expert's rows to whole blocks. The block count is bounded by the shapes alone."""
    pair_count, expert_count = len(rows), len(loads)
    block_size = 2 ** max(0, round(math.log2(pair_count / expert_count)))
    block_count = min(pair_count, pair_count // block_size + expert_count)
    blocks = (loads + block_size - 1) // block_size
    block_ends = blocks.cumsum(0)
    slots = torch.arange(pair_count) + ((block_ends - blocks) * block_size + loads - loads.cumsum(0))[expert_ids]
    owners = torch.searchsorted(block_ends, torch.arange(block_count), right=True).clamp_max(expert_count - 1)
    sources = (torch.arange(block_count * block_size) % len(x)).index_copy_(0, slots, rows)
    inputs = x.index_select(0, sources).unflatten(0, (block_count, block_size))
    hidden = F.relu(inputs @ w1.index_select(0, owners).to(BF16))
    return (hidden @ w2.index_select(0, owners).to(BF16)).flatten(0, 1).index_select(0, slots)


STRATEGIES = dict(loop=run_loop, padded=run_padded, grouped=run_grouped, blocked=run_blocked)


def build_step(name, experts, width, hidden, batch, top_k, two_level):
    strategy, *modes = name.split("+")
    torch.manual_seed(1)
    x = torch.randn(batch, width, requires_grad=True)
    side = math.isqrt(experts)
    gates = [make_parameter(width, side) for _ in range(2)] if two_level else [make_parameter(width, experts)]
    if strategy == "dense":
        gates, w1, w2 = [], make_parameter(width, top_k * hidden), make_parameter(top_k * hidden, width)
    else:
        w1, w2 = make_parameter(experts, width, hidden), make_parameter(experts, hidden, width)

    def route():
        logits, chosen = (x @ gates[0]).topk(top_k)
        if two_level:
            more, columns = (x @ gates[1]).topk(top_k)
            logits, picks = (logits[:, :, None] + more[:, None]).flatten(1).topk(top_k)
            chosen = (chosen[:, :, None] * side + columns[:, None]).flatten(1).gather(1, picks)
        return logits.softmax(1), chosen.flatten()

    def compute_loss():
        if strategy == "dense":
            return (F.relu(x.to(BF16) @ w1.to(BF16)) @ w2.to(BF16)).float().square().mean()
        weights, chosen = route()
        expert_ids, order = chosen.sort()
        outputs = STRATEGIES[strategy](x.to(BF16), order // top_k, expert_ids, count_loads(chosen, experts), w1, w2)
        unsorted = torch.empty_like(outputs).index_copy(0, order, outputs).unflatten(0, (batch, top_k))
        return (unsorted * weights[:, :, None]).sum(1).square().mean()

    loss_function = torch.compile(compute_loss, dynamic=False) if "compile" in modes else compute_loss
    adam = torch.optim.Adam([w1, w2, *gates], lr=1e-5, fused=True, capturable="graph" in modes)

    def step():
        adam.zero_grad()
        x.grad = None
        loss_function().backward()
        adam.step()

    if "graph" not in modes:
        return step
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda keep_alive=step: graph.replay()


def time_step(step, repeats):
    times = []
    for _ in range(repeats + 3):
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times[3:]), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help="EXPERTS,WIDTH,HIDDEN,BATCH,TOP_K,TWO_LEVEL:STRATEGY,STRATEGY...")
    parser.add_argument("--repeats", type=int, default=20)
    args = parser.parse_args()
    torch.set_default_device("cuda")
    for case in args.cases:
        shape, names = case.split(":")
        result = {"shape": shape}
        for name in names.split(","):
            try:
                result[name] = time_step(build_step(name, *map(int, shape.split(","))), args.repeats)
            except (RuntimeError, AttributeError) as error:
                result[name] = str(error)[:120]
            torch._dynamo.reset()
            torch.cuda.empty_cache()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()

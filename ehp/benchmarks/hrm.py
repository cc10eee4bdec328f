"""Usage: python benchmarks/hrm.py HRM_CHECKOUT

One training step at the published size on one 30×30 maze, in float32. The reference gets PyTorch's
attention in place of FlashAttention, which needs a GPU, and AdamW in place of Adam-atan2.
"""

import sys
from types import SimpleNamespace
from typing import Any

from measuring import main, print_ratio, report_timing, run_side
from updates import time_updates

REPEATS = 3


def ours() -> None:
    few = {"substrates.mazes.record_count": 100, "substrates.mazes.min_span": 20}
    few |= {
        f"corpora.main.{name}": 8 for name in ("train", "validation", "test", "min_path_length")
    }
    time_updates("mazehard-hrm-rl", few | {"training.batch_size": 1}, REPEATS)


def peer(checkout: str) -> None:
    import torch

    def attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
        heads_first = (part.transpose(1, 2) for part in (q, k, v))
        return (
            torch.nn.functional.scaled_dot_product_attention(*heads_first)
            .transpose(1, 2)
            .contiguous()
        )

    sys.path.insert(0, checkout)
    sys.modules["flash_attn_interface"] = SimpleNamespace(flash_attn_func=attention)
    from models.hrm.hrm_act_v1 import HierarchicalReasoningModel_ACTV1
    from models.losses import ACTLossHead

    torch.manual_seed(0)
    sizes = {
        "batch_size": 1, "seq_len": 900, "puzzle_emb_ndim": 512, "num_puzzle_identifiers": 1,
        "vocab_size": 6, "H_cycles": 2, "L_cycles": 2, "H_layers": 4, "L_layers": 4,
        "hidden_size": 512, "expansion": 4, "num_heads": 8, "pos_encodings": "rope",
        "halt_max_steps": 16, "halt_exploration_prob": 0.1, "forward_dtype": "float32",
    }  # fmt: skip
    model = ACTLossHead(HierarchicalReasoningModel_ACTV1(sizes), "stablemax_cross_entropy")
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    maze = torch.randint(1, 6, (1, 900))
    batch = {
        "inputs": maze,
        "labels": maze,
        "puzzle_identifiers": torch.zeros(1, dtype=torch.int32),
    }
    carried = [model.initial_carry(batch)]

    def update() -> None:
        carry, loss, *_ = model(carry=carried.pop(), batch=batch, return_keys=[])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        carried.append(carry)

    report_timing(update, REPEATS)


def compare(checkout: str) -> None:
    print_ratio("reference", run_side(__file__, "ours"), run_side(__file__, "peer", checkout))


if __name__ == "__main__":
    main(compare, {"ours": ours, "peer": peer}, __doc__)

"""Fits the numbers in src/wmtrace/choice/fitted.json, on unmarked answers that no study reports.

python benchmarks/fit_choice.py
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy import optimize, sparse, special

from answers import LARGE, SMALL, Answer, answers, forecasts
from wmtrace.choice import features
from wmtrace.choice.kernels import repeat_lengths
from wmtrace.core.arrays import Floats
from wmtrace.stats.likelihoods import CHOICE_LEVELS
from wmtrace.tokens.subwords import load_tokenizer

OUTPUT = Path(features.__file__).with_name("fitted.json")
STRANGER = "distilbert/distilgpt2"
WORDS = 200
RIDGE = 8.0
HIDDEN_UNITS = 8
CLASS_EDGES = special.logit([0.02, 0.07, 0.14, 0.22, 0.3, 0.39, 0.49, 0.6, 0.72, 0.85])
# A share of every class is spread evenly over the levels, for texts unlike the fitted ones.
HEDGE = 0.03


def common_words(texts: list[Answer]) -> dict[bytes, int]:
    """Those in the most answers, so that no topic's words get in."""
    spell = load_tokenizer(SMALL).token_bytes
    counts = Counter(token for text in texts for token in sorted(set(text.token_ids)))
    return {spell(token): place for place, (token, _) in enumerate(counts.most_common(WORDS))}


def design_matrix(text: Answer, words: dict[bytes, int], *, prompted: bool) -> sparse.csr_array:
    """(tokens, features x neighbours), with a 1 for each feature of each neighbour."""
    tokenizer = load_tokenizer(SMALL)
    context = tokenizer.encode(text.prompt).tolist() if prompted else []
    tokens = context + text.token_ids
    repeats = repeat_lengths(np.array(tokens))
    neighbours = len(features.NEIGHBOURS)
    matrix = sparse.lil_array((len(tokens), (features.OTHER_WORD + 1 + WORDS) * neighbours))
    for place, token in enumerate(tokens):
        own = features.spelling_features(token, tokenizer.token_bytes(token), words)
        for column, offset in enumerate(features.NEIGHBOURS):
            if 0 <= place + offset < len(tokens):
                for feature in (int(repeats[place]), *own):
                    matrix[place + offset, feature * neighbours + column] = 1
    return matrix.tocsr()[len(context) :]


def fit_model_free(design: sparse.csr_array, choice: Floats) -> tuple[float, Floats]:
    """Ridge logistic regression."""

    def loss(numbers: Floats) -> tuple[float, Floats]:
        intercept, slopes = numbers[0], numbers[1:]
        log_odds = design @ slopes + intercept
        errors = special.expit(log_odds) - choice
        value = (np.logaddexp(0, log_odds) - choice * log_odds).sum() + RIDGE / 2 * slopes @ slopes
        return value, np.concatenate([[errors.sum()], design.T @ errors + RIDGE * slopes])

    best = optimize.minimize(loss, np.zeros(design.shape[1] + 1), jac=True, method="L-BFGS-B").x
    coefficients = best[1:].reshape(-1, len(features.NEIGHBOURS))
    # Centred, so that a token whose spelling is unknown counts as an average one.
    shares = design.mean(axis=0).reshape(coefficients.shape)
    spelled = slice(features.LONGEST_REPEAT + 1, None)
    average = (shares * coefficients)[spelled].sum(axis=0)
    coefficients[features.OTHER_WORD :] -= average
    return best[0] + average.sum(), coefficients


def fit_with_proxy(inputs: Floats, choice: Floats) -> tuple[Floats, Floats, Floats]:
    """A network with one hidden layer. Gives its two layers, and its log-odds."""
    torch.manual_seed(0)
    hidden, output = (
        torch.nn.Linear(inputs.shape[1], HIDDEN_UNITS),
        torch.nn.Linear(HIDDEN_UNITS, 1),
    )
    network = torch.nn.Sequential(hidden, torch.nn.Tanh(), output).double()
    optimizer = torch.optim.LBFGS(network.parameters(), max_iter=300, line_search_fn="strong_wolfe")
    given, wanted = torch.tensor(inputs), torch.tensor(choice)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = torch.nn.functional.binary_cross_entropy_with_logits(network(given)[:, 0], wanted)
        value = value + 1e-4 * (hidden.weight.square().sum() + output.weight.square().sum())
        value.backward()
        return value

    optimizer.step(loss)
    with torch.no_grad():
        first, second = (torch.cat([each.weight.T, each.bias[None]]) for each in (hidden, output))
        return first.numpy(), second[:, 0].numpy(), network(given)[:, 0].numpy()


def mixtures(log_odds: Floats, probabilities: Floats) -> Floats:
    """(classes, levels). A probability between two levels counts towards both."""
    levels = np.eye(len(CHOICE_LEVELS))
    shares = np.stack([np.interp(-probabilities, -CHOICE_LEVELS, level) for level in levels], 1)
    sums = np.eye(len(CLASS_EDGES) + 1)[CLASS_EDGES.searchsorted(log_odds)].T @ shares
    return sums / sums.sum(axis=1, keepdims=True)


def main() -> None:
    texts = answers("fit")
    words = common_words(texts)
    # A proxy may be a stranger, a relative or the writer, with the prompt or without. Fitted on the
    # writer alone, the network would trust a relative too far.
    readings = [(text, STRANGER, False) for text in texts[2::4]]
    readings += [(text, LARGE, False) for text in texts[3::4] + texts[1::4]]
    readings += [(text, LARGE, True) for text in texts[2::8]]
    readings += [(text, SMALL, True) for text in texts[::4]]
    readings += [(text, SMALL, False) for text in texts[1::16]]

    design = sparse.vstack([design_matrix(text, words, prompted=False) for text in texts])
    choice = 1 - np.concatenate([text.probabilities for text in texts])
    intercept, coefficients = fit_model_free(design, choice)

    def model_free(rows: sparse.csr_array) -> Floats:
        return rows @ coefficients.ravel() + intercept

    inputs = [
        features.proxy_features(
            forecasts(text, proxy, prompted=prompted),
            model_free(design_matrix(text, words, prompted=prompted)),
            prompted=prompted,
        )
        for text, proxy, prompted in readings
    ]
    read = [text for text, _, _ in readings]
    read_choice = 1 - np.concatenate([text.probabilities for text in read])
    hidden, output, with_proxy = fit_with_proxy(np.concatenate(inputs), read_choice)

    log_odds = np.concatenate([model_free(design), with_proxy])
    probabilities = 1 - np.concatenate([choice, read_choice])
    is_typical = np.array([text.temperature < 1 for text in texts + read for _ in text.token_ids])
    numbers = {
        "intercept": intercept,
        "coefficients": coefficients,
        "hidden_layer": hidden,
        "output_layer": output,
        "class_edges": CLASS_EDGES,
        "mixtures": (1 - HEDGE) * mixtures(log_odds, probabilities) + HEDGE / len(CHOICE_LEVELS),
        "typical": mixtures(log_odds[is_typical], probabilities[is_typical]),
    }
    stored = {"words": [word.decode() for word in words]}
    stored |= {name: np.round(value, 4).tolist() for name, value in numbers.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in stored.items())
    OUTPUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"Fitted on {len(choice):,} tokens of {len(texts)} answers. Wrote {OUTPUT}.")


if __name__ == "__main__":
    main()

"""Texts that others marked on a GPU and published, read on a CPU by `wmtrace analyze`.

python benchmarks/published.py MARKLLM LM_WATERMARKING

The arguments are checkouts of THU-BPM/MarkLLM (112fa74) and jwkirchenbauer/lm-watermarking
(fb602de). RoBERTa's tokenizer stands in for OPT's, whose vocabulary it shares.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import wmtrace

TOKENIZER = "FacebookAI/roberta-base"
NOTEBOOK = "watermark_reliability_release/misc_ipynbs_and_scripts/run_length_exploration.ipynb"
PLACES = {
    "cuda, GPU not named": ["--device", "cuda"],
    "cuda, A100": ["--gpu", "A100"],
    "cuda, T4 (wrong)": ["--gpu", "T4"],
    "cpu (wrong)": ["--device", "cpu"],
}


def command(folder: Path, *arguments: str | Path) -> str:
    line = [sys.executable, "-m", "wmtrace", *arguments]
    return subprocess.run(line, cwd=folder, check=True, capture_output=True, text=True).stdout


def synthid_texts(checkout: Path) -> None:
    rows = json.loads(
        (checkout / "watermark/synthid/generated_texts/watermarked_texts.json").read_bytes()
    )
    config = checkout.absolute() / "config/SynthID.json"
    layers = len(json.loads(config.read_bytes())["keys"])
    print("| Key | Found | Mean g | GPU named |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "texts").mkdir()
        for number, row in enumerate(rows):
            (folder / "texts" / f"{number}.txt").write_bytes(row["watermarked_text"].encode())
        for number, (place, options) in enumerate(PLACES.items()):
            keyring = ["--keyring", f"{number}.toml"]
            command(
                folder, "keys", "import", "k", config, "--tokenizer", TOKENIZER, *options, *keyring
            )
            lines = command(folder, "analyze", "texts", "--json", *keyring).splitlines()
            bundles = [json.loads(line)["bundles"][1] for line in lines]
            found = sum(each["verdict"]["decision"] == "scheme_evidence" for each in bundles)
            counts = (each["result"]["engine"] for each in bundles)
            mean_g = fmean(each["total"] / each["tokens_scored"] / layers for each in counts)
            gpus = Counter(each["result"]["gpu"] for each in bundles if each["result"].get("gpu"))
            named = ", ".join(f"{gpu} {count}" for gpu, count in gpus.most_common())
            print(f"| {place} | {found:,} of {len(rows):,} | {mean_g:.4f} | {named} |", flush=True)


def green_mask(checkout: Path) -> None:
    cells = json.loads((checkout / NOTEBOOK).read_bytes())["cells"]
    text, printed = ("".join(cells[number]["outputs"][0]["text"]) for number in (29, 31))
    mask = [word == "True" for word in re.findall("True|False", printed.partition("]")[0])]
    table = {"dialect": "lm-watermarking", "tokenizer": TOKENIZER, "seeding_scheme": "simple_1"}
    print("\n| Key | Colours equal to the published mask |\n|---|--:|")
    for device in ("cuda", "cpu"):
        settings = {"device": device, "select_green_tokens": False}
        key = wmtrace.Keyring({"k": table | settings}).select("k")
        windows = key.windows(key.text_tokenizer().encode(text.removesuffix("\n")))
        equal = (key.scores(windows, key.seeds(windows)) == mask).sum()
        print(f"| {device} | {equal} of {len(mask)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markllm", type=Path)
    parser.add_argument("lm_watermarking", type=Path)
    options = parser.parse_args()
    synthid_texts(options.markllm)
    green_mask(options.lm_watermarking)


if __name__ == "__main__":
    main()

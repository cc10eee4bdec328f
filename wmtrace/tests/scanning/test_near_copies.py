import json
import random
from pydoc_data.topics import topics

import wmtrace
from wmtrace.scanning.near_copies import find_near_copies

GOODS = ["copper stool", "canvas kettle", "linen shelf", "cedar tray", "pewter mirror", "oak lamp"]


def order_mail(draw):
    items = "".join(
        f"Item: {goods}, quantity {draw.randrange(9)}, price {draw.uniform(9, 400):.2f} euros.\n"
        for goods in draw.sample(GOODS, 4)
    )
    return (
        f"Thank you for your order number {draw.randrange(10**5)}. We have packed these items and "
        f"handed them to the carrier today.\n{items}If anything is damaged or missing, reply to "
        "this message within thirty days and we will put it right at no cost to you."
    )


def test_each_template_is_one_group_and_unrelated_texts_are_none():
    draw = random.Random(0)
    mails = [order_mail(draw) for _ in range(30)]
    unrelated = [topics[name] for name in ("assert", "lambda", "pass", "shifting", "yield")]
    chinese = "".join(chr(0x4E00 + draw.randrange(2000)) for _ in range(200))
    rewrapped = unrelated[0].upper().replace(" ", "\n")
    assert find_near_copies([*unrelated, mails[0], chinese, "a"]) == {"documents": 0, "groups": 0}
    assert find_near_copies([*unrelated, *mails]) == {"documents": 30, "groups": 1}
    texts = [chinese, *mails, *unrelated, chinese[7:150] + "!", rewrapped]
    assert find_near_copies(texts) == {"documents": 34, "groups": 3}


def test_a_scan_says_that_a_templates_matches_stand_or_fall_together(tmp_path, cli, keyring_file):
    draw = random.Random(0)
    mails = [order_mail(draw) for _ in range(60)]

    def mean_log_p(secret):
        keyring = wmtrace.Keyring({"k": {"dialect": "kgw-toy", "key": secret}})
        results = (wmtrace.analyze(mail, keyring=keyring)[1].result for mail in mails[:4])
        return sum(result["log10_p_value"] for result in results)

    unlucky = min(map(str, range(500)), key=mean_log_p)
    keys = keyring_file(k={"dialect": "kgw-toy", "key": unlucky})
    marked = [wmtrace.generate_toy(wmtrace.load_keyring(keys)["k"], 200, seed=n) for n in range(3)]

    def scan(name, texts):
        rows = "".join(f"{json.dumps({'text': text})}\n" for text in texts)
        (tmp_path / f"{name}.jsonl").write_text(rows)
        options = "--keyring", keys, "--alpha", 0.1, "--output", f"{name}.csv"
        report = " ".join(cli("scan", f"{name}.jsonl", *options).stdout.split())
        return report, json.loads(cli("scan", f"{name}.jsonl", *options, "--json").stdout)

    report, summary = scan("templated", mails + marked)
    assert summary["hits"] > 2 * summary["expected_by_chance"]
    assert summary["near_copies"] == {"documents": summary["hits"] - 3, "groups": 1}
    assert "stand or fall together" in report
    assert "count as 4" in report
    report, summary = scan("distinct", marked)
    assert (summary["hits"], summary["near_copies"]["documents"]) == (3, 0)
    assert "near copies" not in report

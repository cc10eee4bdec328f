"""torch's CUDA generator against published values, a plain twin and, on a GPU, torch itself."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wmtrace.prng import cuda, cuda_draws
from wmtrace.prng.cuda import CudaDevice, key_bits
from wmtrace.prng.gpus import GPU_THREADS, distinct_gpus, known_gpu, launched_threads
from wmtrace.prng.hashes import philox

A100, H100, T4 = (CudaDevice(GPU_THREADS[name]) for name in ("A100", "H100", "T4"))


def plain_block(seed, threads, numbers):
    """Shape (4, len(threads))."""
    zeros = np.zeros(len(threads), np.uint64)
    counter = [zeros + np.uint64(numbers), zeros, np.array(threads, np.uint64), zeros]
    return np.array(philox(counter, np.uint64(seed % 2**32), np.uint64(seed >> 32)))


def plain_randperm(seed, size, capacity, bits=None):
    threads, bits = min(capacity, math.ceil(size / 256) * 256), bits or key_bits(size)
    turn, thread = np.divmod(np.arange(size), threads)
    x, y, z, w = plain_block(seed, thread, turn // 2)
    draws = np.where(turn % 2, z << 32 | w, x << 32 | y).tolist()
    keys = [draw % (2**64 - 1 if bits > 32 else 2**32 - 1) % 2**bits for draw in draws]
    entries = sorted(range(size), key=keys.__getitem__)
    start = 0
    while start < size:
        length = 1
        while start + length < size and keys[entries[start + length]] == keys[entries[start]]:
            length += 1
        for used, j in enumerate(range(length - 1, 0, -1)):
            block = math.ceil(size / (2 * threads)) + used // 4
            other = start + int(plain_block(seed, [start], block)[used % 4, 0]) % (j + 1)
            entries[start + j], entries[other] = entries[other], entries[start + j]
        start += length
    return entries


def normal(seed, size, gpu, index):
    """Element `index` of torch's `randn(size)`, by Box and Muller."""
    turn, thread = divmod(index % size, launched_threads(GPU_THREADS[gpu], size))
    places = turn - turn % 2, turn - turn % 2 + 1
    u1, u2 = ((cuda_draws.word(np.uint64(seed), thread, place) + 0.5) / 2**32 for place in places)
    return math.sqrt(-2 * math.log(u1)) * (math.cos if turn % 2 else math.sin)(2 * math.pi * u2)


def test_published_uniforms():
    """From pytorch's issue 47347."""
    ours = [(cuda_draws.word(np.uint64(0), thread, 0) + 0.5) / 2**32 for thread in range(5)]
    assert ours == pytest.approx([0.3990, 0.5167, 0.0249, 0.9401, 0.9459], abs=5e-5)


@pytest.mark.parametrize(
    ("gpu", "last"), [("H100", [-0.6970, -0.7780, 0.3267]), ("A100", [0.1549, -0.6797, -0.1656])]
)
def test_published_normals_differ_between_gpus(gpu, last):
    """From pytorch's issue 143086."""
    ours = [normal(1, 9483264, gpu, index) for index in (0, 1, 2, -3, -2, -1)]
    assert ours == pytest.approx([-0.2963, 2.6764, -0.1408, *last], abs=1e-4)


def test_published_normals_of_an_a4000():
    """From pytorch's issue 97097."""
    ours = [5 + 5**0.5 * normal(14, 100_000, "A4000", index) for index in (-3, -2, -1)]
    assert ours == pytest.approx([8.2207, 6.5395, 4.2604], abs=2e-4)


def test_values_of_a_separate_model_of_torchs_source():
    """No GPU has confirmed these."""
    assert A100.permutation(0, 10, 10).tolist() == [0, 1, 9, 5, 7, 8, 6, 3, 4, 2]
    assert A100.permutation(15485863, 50257, 4).tolist() == [26322, 9324, 6074, 2578]
    assert A100.permutation(15485863, 1000003, 4).tolist() == [601621, 233531, 230510, 654328]
    assert H100.permutation(15485863, 1000003, 4).tolist() == [530313, 699925, 807245, 282683]
    assert "".join(str(int(bit)) for bit in A100.coin_flips(0, 16)) == "1110101101010000"
    assert [device.coin_flips(0, 65536).sum() for device in (A100, T4)] == [32787, 32687]
    assert list(map(key_bits, (30083, 30084, 50257, 151936, 1000003))) == [32, 33, 34, 37, 43]


@pytest.mark.parametrize(
    ("size", "capacity"), [(2, 256), (700, 256), (5000, 1024), (30083, 40960), (50257, 40960)]
)
@pytest.mark.parametrize("seed", [3, 2**64 - 5])
def test_everything_matches_the_plain_twin(seed, size, capacity):
    device, expected = CudaDevice(capacity), plain_randperm(seed, size, capacity)
    assert device.permutation(seed, size, size).tolist() == expected
    for count in {1, size // 4 or 1, size - 1}:
        assert device.permutation(seed, size, count).tolist() == expected[:count]
        assert sorted(device.first_entries(seed, size, count)) == sorted(expected[:count])
        green = device.green(np.full(size, seed, np.uint64), np.arange(size), size, count)
        assert green.nonzero()[0].tolist() == sorted(expected[:count])
    turn, thread = np.divmod(np.arange(size * 3), launched_threads(capacity, size * 3))
    words = plain_block(seed, thread, turn // 4)[turn % 4, np.arange(size * 3)]
    assert (device.coin_flips(seed, size * 3) == words % 2).all()


def test_ties_are_shuffled_even_across_the_cut(monkeypatch):
    """With keys of 7 bits nearly every entry is in a tie, and some ties need a second block."""
    monkeypatch.setattr(cuda, "key_bits", lambda size: 7)
    device = CudaDevice(256)
    for seed in range(6):
        expected = plain_randperm(seed, 601, 256, bits=7)
        assert device.permutation(seed, 601, 601).tolist() == expected
        assert sorted(device.first_entries(seed, 601, 200)) == sorted(expected[:200])
        green = device.green(np.full(601, seed, np.uint64), np.arange(601), 601, 200)
        assert green.nonzero()[0].tolist() == sorted(expected[:200])


def test_a_cut_outside_its_band_is_still_found():
    keys = np.random.default_rng(0).permutation(1000).astype(np.uint64)
    for band in (cuda_draws.Band(250, 0, 100), cuda_draws.Band(250, 251, 900)):
        assert cuda_draws.find_cut(keys, band, np.empty_like(keys)) == 250


def test_remembered_cuts_stay_right_when_seeds_share_slots_across_threads(monkeypatch):
    monkeypatch.setattr(cuda, "_CUT_SLOTS", 3)
    truth = np.array([np.isin(range(403), plain_randperm(s, 403, 256)[:100]) for s in range(12)])

    def agrees(round_number):
        random = np.random.default_rng(round_number)
        seeds, tokens = random.integers(0, 12, 150), random.integers(0, 403, 150)
        green = CudaDevice(256).green(seeds.astype(np.uint64), tokens, 403, 100)
        return (green == truth[seeds, tokens]).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(100)))


def test_the_approximate_device_is_rarely_wrong():
    random = np.random.default_rng(0)
    query = random.integers(0, 2**64, 20000, np.uint64), random.integers(0, 50257, 20000)
    approximate = CudaDevice(GPU_THREADS["A100"], approximate=True)
    wrong = approximate.green(*query, 50257, 25128) != A100.green(*query, 50257, 25128)
    assert 0 < wrong.mean() < 1 / 300


def test_gpus_draw_alike_until_the_array_outgrows_one():
    assert len(distinct_gpus(40960)) == 1
    assert distinct_gpus(40961)[1:] == (("T4",),)
    assert (A100.permutation(1, 151936, 999) == H100.permutation(1, 151936, 999)).all()
    assert (A100.permutation(1, 50257, 50257) == T4.permutation(1, 50257, 50257)).mean() < 0.05


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("t4", "T4"),
        ("Tesla T4", "T4"),
        ("NVIDIA A100-SXM4-80GB", "A100"),
        ("NVIDIA A100 80GB PCIe", "A100"),
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA H100 PCIe", "H100 PCIe"),
        ("NVIDIA GeForce RTX 4090", "RTX 4090"),
        ("rtx4090", "RTX 4090"),
        ("NVIDIA RTX A6000", "A6000"),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", None),
        ("NVIDIA GeForce RTX 3090 Ti", None),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", None),
    ],
)
def test_names_as_nvidia_smi_prints_them(name, model):
    assert known_gpu(name) == model


@pytest.mark.parametrize("size", [10, 30083, 32000, 50257, 151936, 262144, 1000003])
def test_against_torch_on_a_gpu(size):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    gpu = torch.cuda.get_device_properties(0)
    ours = CudaDevice(gpu.multi_processor_count * gpu.max_threads_per_multi_processor)
    for seed in [*range(40), 2**64 - 1]:  # About one permutation in 15 has a tie.
        generator = torch.Generator("cuda")
        entries = torch.randperm(size, generator=generator.manual_seed(seed), device="cuda")
        coins = torch.randint(2, (size,), generator=generator.manual_seed(seed), device="cuda")
        assert entries.tolist() == ours.permutation(seed, size, size).tolist()
        assert coins.tolist() == ours.coin_flips(seed, size).tolist()

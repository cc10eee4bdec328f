"""The fast generators against plain twins and published known answers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wmtrace.prng.cpu import CpuDevice, GreenLists
from wmtrace.prng.hashes import murmur3, philox
from wmtrace.prng.mt19937 import words_at

CPU = CpuDevice()
SEEDS = st.integers(0, 2**64 - 1)


def plain_words(seed, count):
    return np.random.RandomState(seed % 2**32).randint(0, 2**32, count, dtype=np.uint32).tolist()


def plain_randperm(seed, size, steps=None):
    entries = list(range(size))
    for i, word in enumerate(plain_words(seed, steps or size)):
        j = i + word % (size - i)
        entries[i], entries[j] = entries[j], entries[i]
    return entries


def test_known_answers_from_torch():
    assert CPU.permutation(42, 10, 10).tolist() == [2, 6, 1, 8, 4, 5, 0, 9, 3, 7]
    assert CPU.permutation(15485863 * 464, 50257, 4).tolist() == [41876, 29678, 27809, 32747]
    table = CPU.coin_flips(0, 65536)
    assert "".join(str(int(bit)) for bit in table[:12]) == "011011111110"
    assert table.sum() == 32743


@given(SEEDS, st.integers(2, 3000))
def test_permutation_matches_its_plain_twin(seed, size):
    assert CPU.permutation(seed, size, size).tolist() == plain_randperm(seed, size)


@pytest.mark.parametrize("size", [2**16, 262_208, 1_000_003])
def test_large_permutations_match_too(size):
    assert CPU.permutation(7, size, 50_000).tolist() == plain_randperm(7, size, 50_000)[:50_000]


@given(st.integers(0, 2**32 - 1), st.integers(2, 1500), st.floats(0, 1), st.integers(0, 1499))
def test_following_one_token_agrees_with_the_permutation(seed, size, share, token):
    count, token = min(size - 1, max(1, int(size * share))), token % size
    found = GreenLists(size, count).contain(np.array([seed], np.uint64), np.array([token]))
    assert found[0] == (token in plain_randperm(seed, size)[:count])


def test_a_cache_that_keeps_evicting_stays_right_across_threads():
    size, count = 400, 100
    lists = GreenLists(size, count, cache_bytes=3 * size // 8)
    truth = np.array([np.isin(range(size), plain_randperm(s, size)[:count]) for s in range(12)])

    def agrees(round_number):
        random = np.random.default_rng(round_number)
        seeds, tokens = random.integers(0, 12, 150), random.integers(0, size, 150)
        return (lists.contain(seeds.astype(np.uint64), tokens) == truth[seeds, tokens]).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(200)))
    assert lists._cache.bitmaps.nbytes == 3 * size // 8
    assert lists._cache.turns_taken[0] > 12


def test_a_list_that_is_often_read_outlasts_those_that_are_not():
    lists = GreenLists(400, 100, cache_bytes=3 * 400 // 8)

    def build(seed):
        lists.contain(np.full(50, seed, np.uint64), np.arange(50))

    for seed in range(20):
        build(0)
        build(100 + seed)
        assert 1 in lists._cache.row_owners
    assert 101 not in lists._cache.row_owners


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2000)), min_size=1, max_size=12))
def test_words_at_matches_the_stream_in_any_order(pairs):
    seeds, indices = np.array(pairs).T.copy()
    expected = [plain_words(seed, index + 1)[-1] for seed, index in pairs]
    assert words_at(seeds.astype(np.uint64), indices).tolist() == expected


def test_philox_known_answer_from_random123():
    counter = np.array([[0x243F6A88], [0x85A308D3], [0x13198A2E], [0x03707344]], dtype=np.uint64)
    words = philox(list(counter), np.array([0xA4093822], dtype=np.uint64), 0x299F31D0)
    assert np.ravel(words).tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


def test_murmur_known_answers():
    assert murmur3([0])[0] == 0x2362F9DE
    assert murmur3([0xFFFFFFFF])[0] == 0x76293B50

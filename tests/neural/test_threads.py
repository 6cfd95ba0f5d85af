from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from spacy_lowres.neural.threads import torch_threads


@pytest.fixture(autouse=True)
def three_threads():
    earlier = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(earlier)


def test_a_small_network_has_one_thread_and_the_program_keeps_its_own():
    with torch_threads(), ThreadPoolExecutor(1) as other:
        assert torch.get_num_threads() == 1
        assert other.submit(torch.get_num_threads).result() == 3
    assert torch.get_num_threads() == 3


def test_a_transformer_has_the_programs_threads():
    with torch_threads(has_transformer=True):
        assert torch.get_num_threads() == 3

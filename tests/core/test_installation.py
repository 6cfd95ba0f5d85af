import json
from importlib.metadata import PathDistribution

import pytest

from spacy_lowres.core import installation


@pytest.mark.parametrize(
    ("origin", "advice"),
    [
        (None, 'pip install ".[dask]", in a clone of spacy-lowres'),
        ({"url": "file:///my%20work/lowres"}, 'pip install "/my work/lowres[dask]"'),
        (
            {"url": "file:///lowres", "dir_info": {"editable": True}},
            'pip install -e "/lowres[dask]"',
        ),
        (
            {"url": "https://example.org/lowres", "vcs_info": {"vcs": "git", "commit_id": "1a2b"}},
            'pip install "spacy-lowres[dask] @ git+https://example.org/lowres@1a2b"',
        ),
    ],
)
def test_advice_names_where_this_copy_came_from(origin, advice, tmp_path, monkeypatch):
    if origin:
        (tmp_path / "direct_url.json").write_text(json.dumps(origin), encoding="utf-8")
    monkeypatch.setattr(installation, "distributions", lambda name: [PathDistribution(tmp_path)])
    assert installation.install_advice("dask").replace("\\", "/") == advice

import gc

from spacy_lowres.core.garbage_collection import collector_paused


def test_the_collector_ends_up_on_if_another_thread_resumes_it_just_as_we_look(monkeypatch):
    def resumed_since():
        gc.enable()
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", resumed_since)
        with collector_paused():
            pass
    assert gc.isenabled()

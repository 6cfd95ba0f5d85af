"""`coarse_tagger`: a neural tagger for parts of speech alone."""

from .neural_tagger import NeuralTagger


class CoarseTagger(NeuralTagger):
    """Sets `token._.lowres_coarse`, and `token.pos_` where that is a UD tag."""

    coarse_only = True

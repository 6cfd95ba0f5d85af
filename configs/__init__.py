"""The presets. This folder is installed as `spacy_lowres.configs`."""

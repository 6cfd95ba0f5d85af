"""Our presets and the peers, behind one interface: `train` into a folder, then `annotate`."""

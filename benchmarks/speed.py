"""Time every component and command beside its peers."""

from . import compressors, stages
from .common import main

if __name__ == "__main__":
    sections = [compressors.ppm, compressors.ppm2d, compressors.libraries, compressors.peers]
    sections += [
        stages.scans,
        stages.trees,
        stages.classifiers,
        stages.commands,
        stages.startup,
        stages.fashion,
    ]
    main(__doc__, {section.__name__: section for section in sections})

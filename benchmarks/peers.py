"""Time other NCD packages on a folder of texts. This runs in an environment of its own.

Prints each one's seconds for an entry of a distance matrix.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path


def damicore(folder, texts):
    from damicore_distance import DistanceConfig, compute_distance_matrix
    from damicore_normalizer import FileCorpusSource, NormalizationConfig, materialize_objects

    with tempfile.TemporaryDirectory() as scratch:
        materialize_objects(
            folder, f"{scratch}/in", config=NormalizationConfig(source=FileCorpusSource())
        )
        start = time.perf_counter()
        config = DistanceConfig(workers=os.cpu_count(), compression_level=9)
        compute_distance_matrix(f"{scratch}/in/manifest.json", f"{scratch}/out", config=config)
        # It compresses each unordered pair in one order only.
        return (time.perf_counter() - start) / (len(texts) * (len(texts) - 1) / 2)


def npc_gzip(folder, texts):
    from npc_gzip.compressors.gzip_compressor import GZipCompressor
    from npc_gzip.knn_classifier import KnnClassifier

    start = time.perf_counter()
    KnnClassifier(GZipCompressor(), texts, [0] * len(texts)).predict(texts[:100])
    return (time.perf_counter() - start) / (100 * len(texts))


def textdistance(folder, texts):
    from textdistance import zlib_ncd

    start = time.perf_counter()
    distances = [zlib_ncd(x, y) for x in texts[:30] for y in texts]
    return (time.perf_counter() - start) / len(distances)


if __name__ == "__main__":
    corpus = [file.read_text() for file in sorted(Path(sys.argv[1]).iterdir())]
    peers = {"damicore-distance": damicore, "npc-gzip": npc_gzip, "textdistance": textdistance}
    print(json.dumps({name: peer(sys.argv[1], corpus) for name, peer in peers.items()}))

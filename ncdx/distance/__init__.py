"""From signals to distances: tiles, workers, the cache and the NCD formula."""

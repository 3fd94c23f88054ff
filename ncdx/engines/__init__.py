"""The means of a computation: workers, the cache and progress. None changes a result."""

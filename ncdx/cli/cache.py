"""ncdx cache"""

from collections.abc import Sequence

from ncdx.engines.cache import Cache, CacheSettings, default_folder

from .arguments import Parser


def main(arguments: Sequence[str]) -> None:
    parser = Parser("cache", "[show | clear]", "NCDX_CACHE_DIR moves it.")
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show")
    action = parser.parse_args(arguments).action
    cache = Cache(default_folder(), max_bytes=0)
    if action == "clear":
        cache.clear()
    entries, size = cache.usage()
    cache.close()
    print(
        f"{cache.path}: {entries:,} entries, {size / 1e6:,.1f} MB (cache.max_gb caps it; "
        f"{CacheSettings().max_gb:g} by default)"
    )

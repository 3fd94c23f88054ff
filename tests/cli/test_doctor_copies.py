import json

from ncdx_plugins.datasets.photos import read_photo


def test_ppmstar_is_advised_where_a_copy_would_go_unseen(cli, tmp_path):
    def copies(*keys):
        findings = json.loads(cli("doctor", "scans", *keys, "--json"))["findings"]
        return next(each for each in findings if each["check"] == "copies")

    (tmp_path / "scans").mkdir()
    for name in ("brick", "camera"):
        (tmp_path / "scans" / name).write_bytes((read_photo(f"{name}.png")[:200] >> 3).tobytes())
    assert (
        "alike, use compressor=ppmstar" in copies("compressor=ppm", "compressor.order=2")["advice"]
    )
    assert not copies("compressor=ppmstar")["advice"]

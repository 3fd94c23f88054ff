"""Compression distances: tiles of joint sizes, and the formulas on them."""

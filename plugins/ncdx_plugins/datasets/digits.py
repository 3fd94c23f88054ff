from dataclasses import dataclass

import numpy as np
lazy from sklearn.datasets import load_digits

from ncdx.interfaces import Dataset, DataSource


@dataclass(frozen=True)
class Digits(DataSource):
    """scikit-learn's 1,797 handwritten 8x8 digits (Alpaydin and Kaynak, UCI)."""

    name = "digits"

    def load(self) -> Dataset:
        digits = load_digits()
        images = np.rint(digits.images * (255 / 16)).astype(np.uint8)
        names = [str(number) for number in range(len(images))]
        return Dataset(list(images), names, [str(digit) for digit in digits.target])

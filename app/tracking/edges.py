"""Constrains gaze to the screen."""

from statistics import NormalDist

_NORMAL = NormalDist()
PRIOR_MARGIN = 0.05  # the prior extends this far beyond each edge, because people also fixate the bezel
_MIN_PROBABILITY_MASS = 1e-6


def constrain_to_screen(estimate: float, error_std: float) -> float:
    """The posterior median of one coordinate, from 0 to 1, for a normal error and a uniform prior on the screen.

    An estimate near an edge moves inward. One that is more than two `error_std` inside both edges is almost unchanged.
    """
    if error_std > 0:
        lower_cdf = _NORMAL.cdf((-PRIOR_MARGIN - estimate) / error_std)
        upper_cdf = _NORMAL.cdf((1 + PRIOR_MARGIN - estimate) / error_std)
        if upper_cdf - lower_cdf > _MIN_PROBABILITY_MASS:
            estimate += error_std * _NORMAL.inv_cdf((lower_cdf + upper_cdf) / 2)
    return min(max(estimate, 0.0), 1.0)

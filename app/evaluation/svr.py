"""Support vector regression, the calibrator of iTracker (Krafka et al., 2016), as a baseline."""

import cv2
import numpy as np

from ..calibration.regressors import build_appearance_regressors
from ..calibration.samples import Samples
from ..core.arrays import Array
from ..core.screen import Screen
from ..gaze.features import Features

MAX_ROW_COUNT = 1000
PENALTY = 10.0
EPSILON_CM = 0.1
RBF_GAMMA = 0.25


def predict_by_svr(samples: Samples, features: Features, screen: Screen) -> Array:
    """Screen points for `features`, from an RBF regression of the estimate's error on the estimate and the eye maps."""
    samples = samples.subsample(MAX_ROW_COUNT)
    estimate_scale, map_scale = (
        np.sqrt(block.var(0).sum() + 1e-6)
        for block in (samples.features.estimate, build_appearance_regressors(samples.features))
    )
    training_inputs, test_inputs = (
        np.hstack([feature_set.estimate / estimate_scale, build_appearance_regressors(feature_set) / map_scale]).astype(
            np.float32
        )
        for feature_set in (samples.features, features)
    )
    errors_cm = (samples.targets - samples.features.estimate) * screen.size_mm / 10
    offset_cm = np.median(errors_cm, axis=0)
    corrections_cm = np.tile(offset_cm, (len(test_inputs), 1))
    for axis, residuals_cm in enumerate((errors_cm - offset_cm).T):
        if np.ptp(residuals_cm) > 2 * EPSILON_CM:  # otherwise there is no support vector, and OpenCV raises an error
            regressor = cv2.ml.SVM.create()
            regressor.setType(cv2.ml.SVM_EPS_SVR)
            regressor.setC(PENALTY)
            regressor.setP(EPSILON_CM)
            regressor.setGamma(RBF_GAMMA)
            regressor.train(training_inputs, cv2.ml.ROW_SAMPLE, residuals_cm.astype(np.float32))
            corrections_cm[:, axis] += regressor.predict(test_inputs)[1][:, 0]
    points: Array = features.estimate + 10 * corrections_cm / screen.size_mm
    return points

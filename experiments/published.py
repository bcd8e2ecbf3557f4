"""Accuracies in percent that the two papers publish, from clean downwards, for RWCP under NOISEX-92."""

from tfjax.evaluation.scores import CONDITIONS


def _table(rows: dict[str, tuple[float, ...]]) -> dict[str, dict[str, float]]:
    return {name: dict(zip(CONDITIONS, row, strict=False)) for name, row in rows.items()}


# McLoughlin et al. (2020), Tables 1 to 4. All of these systems train on clean clips.
FUSION = {
    1: _table(
        {
            "MFCC-HMM": (99.4, 71.9, 42.3, 15.7),
            "MFCC-SVM": (98.5, 28.1, 7.0, 2.7),
            "ETSI-AFE": (99.1, 89.4, 71.7, 35.4),
            "MPEG-7": (97.9, 25.4, 8.5, 2.8),
            "Gabor": (99.8, 41.9, 10.8, 3.5),
            "GTCC-SVM": (99.5, 46.6, 13.4, 3.8),
            "MP+MFCC": (99.4, 78.4, 45.4, 10.5),
            "SIF-SVM": (91.1, 91.1, 90.7, 80.0),
            "SIF-DNN": (96.0, 94.4, 93.5, 85.1),
            "SIF-CNN": (97.3, 97.3, 96.2, 85.5),
        }
    ),
    2: _table(
        {
            "SIF-DNN": (96.00, 94.37, 93.53, 85.13),
            "SIF-DNN-denoise": (93.07, 93.07, 92.73, 87.53),
            "SIF-CNN": (97.33, 97.27, 96.20, 85.47),
            "SIF-CNN-denoise": (96.40, 96.47, 96.33, 93.80),
            "SIF-CNN-small": (96.40, 96.40, 95.93, 92.00),
            "CIF-DNN": (94.00, 94.13, 93.40, 72.40),
            "CIF-DNN-denoise": (93.93, 93.40, 92.67, 88.40),
            "CIF-CNN": (97.47, 97.60, 97.00, 77.07),
            "CIF-CNN-denoise": (97.27, 97.07, 96.53, 92.00),
            "CIF-CNN-small": (97.13, 96.87, 96.80, 91.13),
        }
    ),
    3: _table(
        {
            "SIF h=10": (98.54, 98.58, 98.61, 95.09),
            "SIF h=5": (99.43, 99.38, 99.29, 94.67),
            "SIF h=3": (99.32, 99.32, 99.24, 95.67),
            "CIF h=10": (98.00, 97.86, 97.87, 89.67),
            "CIF h=5": (98.89, 98.86, 98.61, 90.24),
            "CIF h=3": (98.95, 98.95, 98.80, 91.99),
            "CIF h=1": (98.44, 98.44, 98.13, 92.48),
            "CQT h=10": (97.75, 97.88, 92.39, 54.43),
            "CQT h=5": (98.05, 97.55, 94.57, 62.27),
            "CQT h=3": (97.95, 97.95, 93.76, 64.35),
            "CQT h=1": (97.81, 97.73, 95.27, 72.19),
        }
    ),
    4: _table(
        {
            "SIF": (99.30, 99.32, 99.24, 96.41, 67.80, 25.37),
            "CIF": (98.98, 98.95, 98.83, 92.34, 71.83, 34.44),
            "CQT": (97.81, 97.73, 95.27, 72.19, 35.35, 10.75),
            "SIF:CQT": (99.22, 99.27, 99.09, 91.54, 62.70, 17.38),
            "CQT:CIF": (95.98, 95.89, 93.15, 77.62, 48.24, 23.87),
            "CIF:SIF": (99.33, 99.50, 99.19, 96.96, 73.02, 29.70),
            "SIF:CIF:CQT": (98.29, 98.30, 98.05, 90.24, 61.03, 22.26),
        }
    ),
}

# Ren et al. (2016), Table 1. Its own system runs at 48 kHz and trains in the test noises.
CENTRIST = _table(
    {
        "Gabor-HMM": (99.39, 91.33, 92.51, 56.48),
        "MFCC-HMM": (97.53, 95.43, 91.94, 67.17),
        "SIF-SVM": (91.13, 91.10, 90.71, 80.95),
        "SPD-IF": (98.81, 98.00, 96.63, 90.35),
        "CENTRIST": (99.80, 97.37, 98.17, 94.68),
    }
)

# Both papers' Table 1. Their SIF-SVM is one system, and their MFCC-HMMs are two.
TABLE_1 = CENTRIST | FUSION[1] | {"MFCC-HMM (CENTRIST paper)": CENTRIST["MFCC-HMM"]}

import os

import matplotlib
from hypothesis import settings

from featurelens.base.threads import take_over_process

take_over_process()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where Qt finds no fonts without a screen, and would measure every letter as a square
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.join(matplotlib.get_data_path(), "fonts", "ttf"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

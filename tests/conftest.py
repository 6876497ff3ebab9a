import os

from hypothesis import settings

from featurelens.base.threads import one_blas_thread

one_blas_thread()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

import os

from hypothesis import settings

# The command sets this before NumPy is imported, which in a test is too late. BLAS's idle threads
# spin, and would treble the processor time that teaching takes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# No test needs the hub. Those of the verifier bring their own.
os.environ["SKYFUSE_VERIFIER"] = "off"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")

LONGEST = ["test_stages", "test_watch", "test_review", "test_page", "test_servers", "test_sources"]


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left alone with one at the end."""
    places = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))

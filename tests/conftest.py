from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest file goes first, so that one worker has it while the other runs the rest."""
    items.sort(key=lambda item: item.path.name != "test_stages.py")

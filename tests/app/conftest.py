import pytest

from tests.app.running import RunningApp


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with RunningApp(tmp_path_factory.mktemp("app") / "classes") as running:
        yield running


@pytest.fixture
def page(browser, app):
    """A tab on the first page. It must fetch nothing from elsewhere, and have no script error."""
    context, faults = browser.new_context(locale="en-GB"), []
    own = (app.address, "blob:", "data:")
    context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    context.on("weberror", lambda error: faults.append(error.error))
    tab = context.new_page()
    tab.goto(app.address)
    yield tab
    context.close()
    assert faults == []

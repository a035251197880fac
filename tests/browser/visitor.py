"""Use the pages as a person would: by their words."""

from urllib.parse import urlencode

from playwright.sync_api import TimeoutError as WaitedInVain
from playwright.sync_api import expect

from tests.browser.reruns import Reruns
from tests.processes import until

PAGES = {
    "": "Overview",
    "problems": "Problems",
    "explorer": "Explorer",
    "drift": "Drift",
    "releases": "Releases",
    "weekly": "Weekly review",
    "queue": "Queue",
    "score": "Score a file",
    "runs": "Golden runs",
    "review": "Review",
    "jury": "Jury comparison",
    "lab": "Prompt lab",
    "data": "Data",
    "metrics": "Metrics",
    "judges": "Judges",
    "monitors": "Monitors",
    "team": "Team",
    "faq": "FAQ",
}
# The frames let the page send what a click has queued, and draw what it has received. A skeleton stands for a widget
# whose code is still loading.
IS_DRAWN = """async () => {
    for (let turn = 0; turn < 2; turn++) await new Promise(next => requestAnimationFrame(() => setTimeout(next)));
    const idle = document.querySelector("[data-test-script-state=notRunning]");
    return { drawn: Boolean(idle) && !document.querySelector("[data-testid=stSkeleton]") };
}"""


class Visitor:
    def __init__(self, context, server):
        self.server = server
        self.page = context.new_page()
        self.page.set_default_timeout(30_000)
        self.main = self.page.get_by_test_id("stMain")
        self.strangers = []  # attempts to reach another origin, also those that the browser's policy stopped
        self.received = []  # everything that came over the websocket
        self.reruns = Reruns(self.page)
        self.page.on("request", self._requested)
        self.page.on("console", lambda m: "Content Security Policy" in m.text and self.strangers.append(m.text))
        self.page.on("dialog", lambda dialog: self.strangers.append(f"a script ran: {dialog.message}"))
        self.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: self.received.append(frame)))

    def _requested(self, request):
        if not request.url.startswith((self.server.url, "data:", "blob:")):
            self.strangers.append(request.url)

    def open(self, page="", **parameters):
        self.page.goto(f"{self.server.url}/{page}?{urlencode(parameters)}")
        self.main.locator("h1").wait_for()
        return self.settle()

    def turn_to(self, page="", **parameters):
        """As `open`, in the way of the browser's Forward button, which spares loading the app again."""
        if not self.page.url.startswith(self.server.url):
            return self.open(page, **parameters)
        asked = self.reruns.asked
        go = "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }"
        self.page.evaluate(go, f"/{page}?{urlencode(parameters)}")
        self._settle_after_rerun(asked)
        expect(self.main.locator("h1")).to_have_text([PAGES[page]])
        return self

    def settle(self):
        """Wait until the server has run the script as often as the page asked, and the result is drawn."""
        until(self._is_settled, about="for the page to settle")
        return self

    def _is_settled(self):
        asked, pending = self.reruns.asked, self.reruns.pending
        # Unlike `evaluate`, this outlives a navigation.
        drawn = self.page.wait_for_function(IS_DRAWN).json_value()["drawn"]
        return drawn and not pending and not self.reruns.pending and self.reruns.asked == asked

    def _settle_after_rerun(self, asked):
        until(lambda: self._is_settled() and self.reruns.asked > asked, about="for the page to run again")
        return self

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)
        return self.settle()

    def is_free_of_errors(self):
        assert self.main.get_by_test_id("stAlertContentError").all_inner_texts() == [], self.page.url

    def _named(self, kind, words):
        return (
            self.page.locator(kind).filter(has=self.page.get_by_text(words, exact=True)).locator("visible=true").first
        )

    def press(self, words):
        self._named("button", words).click()
        return self.settle()

    def go_by_sidebar(self, title):
        sidebar = self.page.get_by_test_id("stSidebar")
        if not sidebar.locator("details[open]").count():
            sidebar.locator("summary").click()
        sidebar.get_by_role("link", name=title).click()
        return self

    def follow(self, words):
        self.main.get_by_role("link", name=words).first.click()
        return self.settle()

    def unfold(self, words):
        self._named("summary", words).click()
        return self.settle()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).locator("visible=true").first
        field.fill(text)
        field.blur()
        return self.settle()

    def choose(self, label, option):
        box = self._named("[data-testid=stSelectbox], [data-testid=stMultiSelect]", label).locator("input")
        for tries_left in reversed(range(5)):  # the list closes when the page scrolls or is drawn again
            box.click()
            box.fill("")
            box.fill(option)
            try:
                self.page.get_by_role("option").filter(has_text=option).first.click(timeout=8000)
                break
            except WaitedInVain:
                if not tries_left:
                    raise
                box.blur()
        box.blur()
        return self.settle()

    def upload(self, path):
        asked = self.reruns.asked
        self.main.locator("input[type=file]").set_input_files(path)
        return self._settle_after_rerun(asked)

    def download(self, words):
        with self.page.expect_download() as started:
            self._named("button", words).click()
        return started.value.path()

    def key(self, key):
        self.page.keyboard.press(key)
        return self.settle()

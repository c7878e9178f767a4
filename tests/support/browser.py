"""A reviewer at the page, in a real browser."""

import re

from playwright.sync_api import expect


class Reviewer:
    def __init__(self, browser, address, name):
        self.page, self.faults = browser.new_page(), []
        self.page.on("pageerror", self.faults.append)
        self.page.on("request", lambda request: request.url.startswith(address[:17]) or self.faults.append(request.url))
        self.page.goto(address)
        if name:
            self.page.locator("#name").fill(name)
            self.page.keyboard.press("Enter")
        self.wait()

    def __call__(self, selector):
        return self.page.locator(selector)

    def wait(self):
        expect(self("#work")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def search(self, text):
        self.press("/")
        self.page.keyboard.type(text)

    @property
    def ids(self):
        return re.findall(r"Row (\w+)", " ".join(self("#texts small").all_inner_texts()))

    def answer(self, frame, rows=1):
        """In Measure, truthfully, with a digit and Enter. Returns the ids."""
        ids = []
        for _ in range(rows):
            ids += self.ids
            choices = [choice.split("\n")[1] for choice in self("#choices button").all_inner_texts()]
            place = [choice.startswith(frame["truth"][ids[-1]]) for choice in choices].index(True)
            self.press(str(1 + place), "Enter")
            if self("#question.second-look").count():
                assert self.ids == ids[-1:]
                self.press("ArrowRight")
        return ids

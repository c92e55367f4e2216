"""Steps that a user takes in a tab."""

from playwright.sync_api import expect


def visit(tab, address):
    tab.goto(address)
    settle(tab)


def settle(tab):
    tab.evaluate("new Promise(setTimeout)")
    expect(tab.locator("[aria-busy]")).to_have_count(0)


def choices(tab, label):
    return tab.get_by_role("list", name=label).get_by_role("button")


def search(tab, text):
    tab.fill("#query", text)
    tab.press("#query", "Control+Enter")
    settle(tab)

"""The console's main flows, in headless Chromium, against the real `ttse console`."""

import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BUILT = Path(os.environ["TTSE_NATIVE_DIR"])
PERSON = pwd.getpwuid(os.geteuid()).pw_name
SECTIONS = ["Overview", "Experience", "Tasks", "Proposals", "Skills & playbooks", "Ontology"]

# A stand-in for an agent, which solves a task only when it is told a skill.
RUNNER = """
import json, subprocess, sys
task = json.load(sys.stdin)
recall = [sys.argv[1], "recall", task["query"], "--config", task["config"], "--workspace", "shop"]
told = "Skill" in subprocess.run(recall, capture_output=True, text=True).stdout
print(json.dumps({"score": int(told), "calls": 3 if told else 7}))
"""


def refund(number):
    """A recorded run that went well."""
    messages = [{"role": "user", "content": f"Please refund my damaged order {1000 + number}"}]
    for tool in ["get_order", "check_policy", "issue_refund"]:
        call = {"id": tool, "function": {"name": tool, "arguments": json.dumps({"order": 1000 + number})}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": tool, "content": '{"status": "ok"}'})
    return {"id": f"run-{number}", "workspace": "shop", "score": 1, "messages": messages}


class Desk:
    """A home folder with a bank, and a browser's page."""

    def __init__(self, folder, page, stack):
        self.folder, self.page, self.stack = folder, page, stack
        (folder / "runner.py").write_text(RUNNER)
        runner = shlex.join([sys.executable, str(folder / "runner.py"), str(BUILT / "ttse")])
        (folder / "ttse.json").write_text(json.dumps({"ttse": {"bank": "bank", "replay": {"command": runner}}}))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}

    def run(self, *command):
        return subprocess.run(command, env=self.env, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True)

    def ttse(self, *args):
        return json.loads(self.run(BUILT / "ttse", "--config", "ttse.json", "--json", *args).stdout)

    def learn(self, runs):
        (self.folder / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))
        self.ttse("learn", "runs.jsonl")

    def open(self, command=(BUILT / "ttse", "console", "--config", "ttse.json")):
        console = subprocess.Popen([*command, "--port", "0"], env=self.env, cwd=self.folder, stdout=subprocess.PIPE)
        self.stack.enter_context(console)
        self.stack.callback(console.kill)
        self.page.goto(console.stdout.readline().decode().split()[-1])

    def go(self, section):
        self.page.get_by_role("navigation").get_by_role("link", name=section).click()

    def follow(self, name):
        self.page.get_by_role("main").get_by_role("link", name=name).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def shows(self, *texts):
        for text in texts:
            expect(self.page.get_by_role("main")).to_contain_text(text)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH; tests/run installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def desk(browser, tmp_path):
    """No page may load anything from elsewhere, or break its own content security policy."""
    faults = []
    with browser.new_context(locale="en-GB") as context, ExitStack() as stack:
        context.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or faults.append(it.url))
        context.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        yield Desk(tmp_path, context.new_page(), stack)
    assert faults == []


def test_a_fact_is_added_found_told_edited_rolled_back_and_disabled(desk):
    page = desk.page
    desk.open()
    assert "token" not in page.url
    desk.go("Experience")
    desk.follow("Add")
    page.get_by_label("Text").fill("Refunds take five days")
    page.get_by_label("Workspace").fill("shop")
    desk.press("Save")

    desk.go("Experience")
    desk.follow("Try a request")
    page.get_by_label("Request").fill("How long do refunds take?")
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_contain_text("five days")
    assert page.locator("#prompt").text_content() == desk.ttse("recall", "refunds", "--workspace", "shop")["prompt"]

    desk.go("Experience")
    page.get_by_role("searchbox").fill("REFUND")
    desk.press("Search")
    desk.follow("Refunds take five days")
    desk.follow("Edit")
    page.get_by_label("Text").fill("Refunds take six days")
    desk.press("Save")
    expect(page.locator(".diff ins")).to_have_text("six")
    desk.press("Roll back to v1")
    desk.press("Disable")
    desk.shows("No task is told this any more", PERSON)
    assert [(it["text"], it["status"]) for it in desk.ttse("list")] == [("Refunds take five days", "disabled")]


def test_a_skill_is_proposed_replayed_approved_shared_and_withdrawn(desk):
    page = desk.page
    desk.learn(map(refund, range(12)))
    desk.open()
    desk.go("Proposals")
    desk.press("Look for proposals")
    page.get_by_role("listitem").filter(has_text="Skill").get_by_role("link").first.click()
    desk.shows("Where it came from", "Please refund my damaged order", "check_policy")
    skill = page.url

    desk.press("Run a replay")
    expect(page.locator("#pairs tbody tr").first.locator(".number")).to_have_text(
        ["0.00", "7", "1.00", "3"], timeout=60_000
    )
    desk.press("Approve")
    desk.shows("Approved")
    assert "Skill" in desk.ttse("recall", "refund my damaged order", "--workspace", "shop")["prompt"]

    with page.expect_download() as download:
        desk.follow("Download SKILL.md")
    assert "issue_refund" in download.value.path().read_text()
    page.get_by_label("Workspace").fill("outlet")
    desk.press("Share")
    page.get_by_label("Why not?").fill("They give vouchers")
    desk.press("Reject")
    desk.shows("rejected: They give vouchers")
    page.goto(skill)
    desk.press("Withdraw")
    desk.shows("No task is told this any more")
    statuses = {it["scope"]["workspace"]: it["status"] for it in desk.ttse("list", "--kind", "skill")}
    assert statuses == {"shop": "disabled", "outlet": "retired"}


def test_feedback_turns_a_tasks_verdict_and_brings_its_attribution(desk):
    desk.learn([refund(1)])
    desk.open()
    desk.go("Tasks")
    desk.follow("Please refund my damaged order")
    desk.shows("Succeeded", "get_order", "issue_refund")
    desk.page.get_by_label("Wrong").check()
    desk.page.get_by_label("What should it do next time?").fill("Ask for a photo")
    desk.press("Send feedback")
    desk.shows("Failed", "Attribution", "Ask for a photo", PERSON)


def test_the_demos_closing_command_opens_its_bank_by_keyboard_narrow_dark_and_in_chinese(desk):
    page = desk.page
    closing = desk.run(BUILT / "host-demo").stdout.split("open it in the console:")[1]
    desk.open(shlex.split(closing.replace("\\\n", "")))
    expect(page.locator("svg.chart")).to_have_count(3)
    for key in ["Tab", "Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Tasks")

    page.set_viewport_size({"width": 360, "height": 700})
    for section in SECTIONS:
        desk.go(section)
        expect(page.get_by_role("heading", level=1)).to_have_text(section)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, section

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("link", name="Light").click()
    page.get_by_role("link", name="中文").click()
    desk.go("经验")
    desk.shows("事实", "grand_total")
    assert background() == light

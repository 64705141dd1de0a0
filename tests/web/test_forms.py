"""What all the staff's forms and error pages have in common."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

import phonara
from phonara.core.spelling import option, spelled
from phonara.web import replies

pytestmark = pytest.mark.xdist_group("server")

SOURCE = Path(phonara.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z]+(-[a-z]+)*(?![\w-])")


def test_a_form_sent_twice_acts_once_and_tells_only_the_page_that_it_leads_to(server):
    def send(key):
        table = {"table": ("t.csv", phonara.simulate(people=6).table.to_csv(index=False))}
        return server.staff.submit("/evaluate", table, form_key=key).headers["location"]

    with ThreadPoolExecutor(3) as threads:
        (job,) = set(threads.map(send, ["one showing"] * 3))
    assert "The table is read" not in server.staff.get("/study").text
    assert ["The table is read" in server.staff.get(job).text for _ in range(2)] == [True, False]
    again = send("another showing")
    assert send("one showing") == job != again
    for each in (job, again):
        server.staff.submit(f"{each}/delete")


def test_notices_and_secrets_leave_the_memory(monkeypatch):
    kept = replies.Replies()
    kept.keep("form", "/patients/1", "P77 is saved.")
    kept.announce("session", "/patients/1#visits", "P77 is saved.")
    kept.new_links.put(("session", 1), "secret")
    kept.expire()
    assert kept.earlier("form") == ("/patients/1", "P77 is saved.")
    later = replies.time.monotonic() + 601
    with monkeypatch.context() as patched:
        patched.setattr(replies.time, "monotonic", lambda: later)
        kept.expire()
    assert kept.earlier("form") == ("/patients/1", "That was already done.")
    assert kept.read_notice("session", "/patients/1") == kept.new_links.get(("session", 1)) == ""


def test_a_refused_form_keeps_its_answers_through_a_reload_and_back(server, staff_page):
    page, posts = staff_page, []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.goto("/patients/new")
    page.get_by_label("Study code").fill("FORM1")
    page.get_by_label("Year of birth").fill("195o")
    page.get_by_label("Sex").select_option("male")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("195o")
    for move in (page.reload, page.go_back, page.go_forward):
        page.wait_for_load_state()
        move()
        expect(page.get_by_label("Year of birth")).to_have_value("195o")
        expect(page.get_by_label("Sex")).to_have_value("male")
    assert len(posts) == 1

    page.get_by_label("Year of birth").fill("1950")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("h1")).to_contain_text("FORM1")
    page.wait_for_load_state()  # its script is what drops the answers
    page.go_back()
    expect(page.get_by_label("Study code")).to_have_value("")
    assert page.evaluate("sessionStorage.length") == 0
    # The same answers, given again on purpose, are a new request.
    page.get_by_label("Study code").fill("FORM1")
    page.get_by_label("Year of birth").fill("1950")
    page.get_by_label("Sex").select_option("male")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already a patient")


def test_an_ended_sign_in_leads_back_to_the_page_and_its_answers(server, staff_page):
    def sign_in(password=server.password):
        page.get_by_label("Name", exact=True).fill("nurse")
        page.get_by_label("Password").fill(password)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()

    page, edit = staff_page, f"{server.staff.add_patient('FORM2')}/edit"
    page.context.clear_cookies()
    page.goto(edit)
    sign_in()
    page.get_by_label("Year of birth").fill("1944")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended")
    sign_in("not the password")
    assert "password" not in page.evaluate("JSON.stringify(sessionStorage)")
    sign_in()
    expect(page.get_by_label("Year of birth")).to_have_value("1944")

    # Someone signs in anew in another tab, which outdates this form.
    page.context.request.post("/sign-in", form={"name": "nurse", "password": server.password})
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_label("Year of birth")).to_have_value("1944")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("main")).to_contain_text("born 1944")


@pytest.mark.parametrize("then", ["//other.example", "/\\other.example", "https://other.example"])
def test_signing_in_leads_to_no_other_site(server, then):
    form = {"name": "nurse", "password": server.password, "then": then}
    answer = server.stranger.post("/sign-in", data=form)
    server.stranger.cookies.clear()
    assert answer.headers["location"] == "/"


def test_too_large_an_upload_is_told_the_limit_before_and_after_sending(
    server, staff_page, tmp_path
):
    with (tmp_path / "large.csv").open("wb") as large:
        large.truncate(101 * 2**20)
    page = staff_page
    page.goto("/evaluate")
    page.locator("[name=table]").set_input_files(large.name)
    page.get_by_role("button", name="Read it").click()
    expect(page.locator(".error")).to_contain_text(
        "the limit is 100 MB at a time. Nothing was sent"
    )
    page.evaluate("document.querySelector('main form').submit()")  # as with no script
    expect(page.locator("main")).to_contain_text("over the limit of 100 MB", timeout=30_000)
    page.get_by_role("link", name="Go back").click()
    expect(page.locator("h1")).to_have_text("Evaluate a table")


def test_every_error_page_has_a_way_on(server):
    for path in ("/nothing", "/patients/99999", "/patients/x", "/evaluate/gone", "/sign-out"):
        answer = server.staff.get(path, headers={"referer": f"{server.url}/study"})
        assert answer.is_client_error and 'href="/study">Go back' in answer.text
    elsewhere = server.staff.get("/nothing", headers={"referer": "https://other.example/study"})
    assert "Go back" not in elsewhere.text and "See the patients" in elsewhere.text


def test_the_menu_breaks_no_word_at_double_text_on_a_narrow_screen(staff_page):
    staff_page.set_viewport_size({"width": 320, "height": 568})
    staff_page.goto("/evaluate")
    broken = staff_page.evaluate("""() => {
      document.documentElement.style.fontSize = "200%";
      return [...document.querySelectorAll("header a, header button")].flatMap(({ firstChild }) =>
        [...firstChild.data.matchAll(/\\S+/g)].filter((word) => {
          const range = new Range();
          range.setStart(firstChild, word.index);
          range.setEnd(firstChild, word.index + word[0].length);
          return range.getClientRects().length > 1 || range.getBoundingClientRect().right > 320;
        }).map(String));
    }""")
    assert broken == []


def test_nothing_that_a_page_can_show_names_an_option_of_the_command_line():
    """Messages name options through `option` alone, and that gives a page no flag."""
    texts, keywords = {}, set()
    for file in SOURCE.rglob("*.py"):
        if file.is_relative_to(SOURCE / "cli") or not re.search(
            r"--\w|option\(", code := file.read_text("utf-8")
        ):
            continue
        nodes = list(ast.walk(ast.parse(code)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                texts[file.name, node.lineno, node.col_offset] = str(node.value)
        keywords |= set(re.findall(r"option\(['\"](\w+)", code))
    for file in (SOURCE / "web").rglob("*.html"):
        texts[file.name] = re.sub(r'style=".*?"', "", file.read_text("utf-8"))
    with spelled(interface="page"):
        texts |= {keyword: option(keyword, "X") for keyword in keywords}
    assert len(keywords) > 30
    assert {place: flag[0] for place, text in texts.items() if (flag := FLAG.search(text))} == {}


def test_evaluate_has_the_fields_that_its_messages_ask_for(server):
    upload = {"table": ("t.csv", "person;hnr;nhr;ppe;odd\na;20;1;1;1,234\nb;21;0;0;2,345\n")}
    assert "“Decimal mark: Comma”" in server.staff.submit("/evaluate", upload).text
    assert "Alter=age" in server.staff.submit("/evaluate", upload, roles="odd").text
    read = {"decimal": "comma", "roles": "odd = outcome", "ignore": "hnr\r\nnhr", "missing": "-999"}
    job = server.staff.submit("/evaluate", upload, **read).headers["location"]
    assert "2 people, 1 measure." in server.staff.get(job).text
    server.staff.submit(f"{job}/delete")

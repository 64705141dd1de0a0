"""Patients' links, new and old, and the staff's pages about them."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from phonara.clinic.database import Store
from phonara.clinic.schema import patients

pytestmark = pytest.mark.xdist_group("server")

# The database, its store and the record's fields are those that version 1 wrote.
KEEP_A_TAKE = """async ([slot, bytes]) => {
  const { keep } = await import("/static/unsent.js");
  const sound = new Uint8Array(bytes).buffer;
  await keep(slot, { sound, device: "phone", medication: "off", madeAt: Date.now() });
}"""


@pytest.fixture
def phone(browser, server):
    size = {"width": 360, "height": 740}
    with closing(browser.new_context(base_url=server.url, viewport=size)) as context:
        yield context.new_page()


def test_a_reload_back_or_double_click_kills_no_link_and_ending_one_asks_first(server, staff_page):
    def shown():
        return staff_page.locator(".address").inner_text()

    page, patient = staff_page, server.staff.add_patient("LINK1")
    page.goto(patient)
    page.get_by_role("button", name="Make a link").dblclick()
    first = shown()
    page.reload()
    assert shown() == first
    page.go_back()
    page.get_by_role("link", name="Replace the link").dblclick()
    page.get_by_role("link", name="No, keep it").click()
    # From a page that was opened before the link was made.
    assert server.staff.submit(f"{patient}/link").headers["location"] == f"{patient}/replace"
    assert first[-48:] not in server.staff.get(f"{patient}/replace").text
    assert server.open(first).status_code == 200

    page.get_by_role("link", name="Replace the link").click()
    page.get_by_role("button", name="Yes, replace it").dblclick()
    second = shown()
    assert [server.open(each).status_code for each in (first, second)] == [404, 200]
    page.goto(patient)
    page.get_by_role("link", name="Revoke the link").click()
    assert server.open(second).status_code == 200
    page.get_by_role("button", name="Yes, revoke it").dblclick()
    expect(page.get_by_role("status")).to_contain_text("The link is revoked")
    assert server.open(second).status_code == 404
    assert second[-48:] not in server.staff.get(f"{patient}/link").text


def test_two_patients_on_one_phone_stay_apart_and_only_bodies_hold_a_secret(server, phone, vowel):
    one, two = (server.staff.add_patient(code) for code in ("LINK2", "LINK3"))
    first, second = server.staff.link_for(one), server.staff.link_for(two, agree=False)
    requests = []
    phone.on("request", lambda request: requests.append(request))
    phone.goto(first)
    phone.evaluate(KEEP_A_TAKE, [f"/r/recordings{first[3:]}", list(vowel(2))])
    phone.goto(second)  # only the fragment changes
    phone.get_by_role("button", name="No, thank you").click()
    phone.get_by_role("link", name="change your answer").click()
    phone.get_by_role("button", name="I agree").click()
    expect(phone.locator("#go")).to_have_text("Start")
    phone.reload()
    expect(phone.locator("#go")).to_have_text("Start")
    phone.goto(first)
    phone.get_by_role("button", name="Send again").click()
    expect(phone.locator("#headline")).to_have_text("Good", timeout=60_000)

    assert [
        bool(re.search(r"/recordings/\d", server.staff.get(each).text)) for each in (one, two)
    ] == [True, False]
    seen = str([(each.url.partition("#")[0], each.headers) for each in requests])
    assert "/r/recordings" in seen and first[4:] not in seen and second[4:] not in seen
    assert phone.context.cookies() == []
    assert server.stranger.get(first.replace("#", "")).status_code == 404


def test_a_link_says_what_to_do_if_it_is_cut_revoked_offline_or_without_scripts(
    server, phone, browser, check
):
    patient = server.staff.add_patient("LINK4")
    link = server.staff.link_for(patient)
    for cut in ("/r", link[:-3]):
        phone.goto(cut)
        expect(phone.get_by_text("Part of this link is missing")).to_be_visible()
    check(phone)
    phone.route("**/r/page", lambda route: route.abort(), times=1)
    phone.goto(link)
    phone.get_by_role("button", name="Try again").click()
    expect(phone.locator("#go")).to_have_text("Start")
    server.staff.submit(f"{patient}/revoke")
    phone.reload()
    expect(phone.locator("main")).to_contain_text("Ask the study's staff for a new one")
    with closing(browser.new_page(java_script_enabled=False)) as plain:
        plain.goto(server.url + link)
        assert "needs JavaScript" in plain.locator("main").inner_text()


def test_a_link_of_version_1_sends_its_unsent_take_and_is_marked(server, phone, vowel):
    patient = server.staff.add_patient("LINK5")
    link = server.staff.link_for(patient, agree=False).replace("#", "")
    assert "Replace this link" not in server.staff.get(patient).text
    with closing(Store(server.store)) as store, store.writing() as connection:
        marked = {"link_is_in_path": True, "revision": patients.c.revision + 1}
        connection.execute(update(patients).filter_by(code="LINK5").values(marked))
    phone.goto(link)
    phone.evaluate(KEEP_A_TAKE, [f"{link}/recordings", list(vowel(5))])
    phone.get_by_role("button", name="I agree").click()
    phone.get_by_role("button", name="Send again").click()
    expect(phone.locator("#headline")).to_have_text("Good", timeout=60_000)
    assert "Replace this link" in server.staff.get(patient).text
    server.staff.link_for(patient)
    assert "Replace this link" not in server.staff.get(patient).text
    assert server.stranger.get(link).status_code == 404
    assert link[3:] not in server.log.read_text()

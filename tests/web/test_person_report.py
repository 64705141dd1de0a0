"""A person's report from `track`, in a real browser."""

import re
from contextlib import closing

import pytest

import phonara

OVERLAPS = """() => [...document.querySelectorAll('figure > svg')].flatMap(chart => {
  const boxes = [...chart.querySelectorAll('text')].map(each => each.getBoundingClientRect());
  return boxes.filter((a, i) => boxes.slice(i + 1).some(
    b => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom));
}).length"""


@pytest.mark.slow
def test_a_full_report_prints_on_one_page_with_states_and_units(browser, check, tmp_path):
    table = phonara.simulate_course(people=6, weeks=110, off=0.4, new_device=1, seed=3)
    table.loc[80:109, ["jitter_local", "shimmer_local", "shimmer_db", "shimmer_apq3"]] *= 3
    table.loc[20:30, "hnr"] -= 10
    phonara.write_person_reports(phonara.track(table, "motor_UPDRS", inputs="*"), tmp_path)
    with closing(browser.new_page()) as page:
        page.goto((tmp_path / "person-SIM001.html").as_uri())
        assert f"Age {table['age'][0]:.0f}, sex " in page.inner_text("main")
        assert page.locator("tbody th").all_inner_texts() == [
            "motor_UPDRS, on medication",
            "motor_UPDRS, off medication",
        ]
        panels = " ".join(page.locator(".trends figcaption").all_inner_texts())
        assert panels.count("Shimmer") == 1 and "HNR, dB (lower is worse)" in panels
        on, off = (
            page.locator(f".wide .visit.state-{state}").get_attribute("d")
            for state in ("on", "off")
        )
        assert "a" in on and "a" not in off  # circles have arcs, and triangles none
        check(page)
        for media in ("screen", "print"):
            page.emulate_media(media=media)
            assert page.evaluate(OVERLAPS) == 0
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1

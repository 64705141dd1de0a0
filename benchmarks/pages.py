"""How quick the web app's pages are with 1,000 simulated patients of 100 recordings each.

python benchmarks/pages.py
"""

import re
import tempfile
import time
from datetime import date, timedelta
from statistics import median

from fastapi.testclient import TestClient

import phonara
from phonara.clinic.access import set_password
from phonara.clinic.database import Store
from phonara.clinic.importing import import_table
from phonara.tasks.vowel import TASK as VOWEL
from phonara.web.app import create_app


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(folder):
    table = phonara.simulate_course(
        people=1000, weeks=100, start=str(date.today() - timedelta(weeks=100))
    )
    # As many measures as a real recording has.
    table = table.assign(
        **{each.name: 100 * table["ppe"] + 30 for each in VOWEL.measures if "mfcc" in each.name}
    )
    store = Store(folder)
    with store.writing() as connection:
        set_password(connection, "nurse", "three plain words")
        took = seconds(lambda: import_table(connection, table, "nurse"))
    print(f"Importing: {took:.0f} s")

    start = time.perf_counter()
    with TestClient(create_app(store), base_url="http://localhost") as client:
        print(f"Starting: {time.perf_counter() - start:.0f} s")
        client.post("/sign-in", data={"name": "nurse", "password": "three plain words"})
        token = re.search(r'name="form_token" value="(.+?)"', client.get("/patients/1").text)[1]
        visit = {
            "form_token": token,
            "day": date.today(),
            "scale": "motor_UPDRS",
            "score": 30,
            "medication": "on",
        }
        pages = {
            "The list of patients": lambda k: client.get("/"),
            "A patient": lambda k: client.get(f"/patients/{50 * k}"),
            "A recording": lambda k: client.get(f"/recordings/{5000 * k}"),
            "Saving a visit, and the page after": lambda k: client.post(
                f"/patients/{50 * k}/visits/new", data=visit
            ),
        }
        for title, ask in pages.items():
            times = [seconds(lambda k=k, ask=ask: ask(k).raise_for_status()) for k in range(1, 20)]
            print(f"{title}: {1000 * median(times):.0f} ms, at worst {1000 * max(times):.0f} ms")
        took = seconds(lambda: client.post("/export/recordings", data=visit).raise_for_status())
        print(f"Exporting the recordings: {took:.0f} s")
    store.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        main(made)

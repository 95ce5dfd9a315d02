"""The page in a real browser."""

import math
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import nosework
from nosework.core.gas_map import GasMap
from nosework.formats.run_log import read_run
from nosework.view.page.report import write_report
from nosework.view.picture import colours


def pixel_of(page, x, y):
    across, down = page.evaluate(f"page.map.toScreen({x}, {y})")
    box = page.locator("#map canvas").first.bounding_box()
    return box["x"] + across, box["y"] + down


def opened(page, live):
    page.goto(live.url)
    expect(page.locator("#state")).to_have_text("running")
    expect(page.locator("#map .hatched")).to_be_visible()


def test_the_live_page_follows_the_log_and_draws_the_map_in_its_place(page, live, recorded):
    opened(page, live)
    expect(page.locator("#robots")).to_contain_text("link 100%")
    expect(page.locator("#notes")).to_contain_text(recorded.note)
    live.grow()
    expect(page.locator("#clock")).to_have_text("0:20")

    # A quarter turn puts this map's last rows and first columns at x 1 to 2 and y 1 to 2.
    free, gas = np.ones((20, 30), bool), np.zeros((20, 30))
    gas[10:, :10] = 5
    grids = {"free": free, "wall": ~free, "known": free, "gas": gas, "gas_var": gas + 1}
    grids["source_probability"] = np.zeros((20, 30))
    grids["source_probability"][1, 28] = 1
    grids["sources"] = np.array([[2.85, 3.85, 3], [2.85, 3.05, 1]])
    place = {"cell": 0.1, "origin_x": 3, "origin_y": 1, "origin_yaw": math.pi / 2}
    GasMap(method="m", samples_used=7, **grids, **place).save(live.folder / "map.npz")
    page.uncheck("#paths")
    expect(page.locator("#map > canvas")).to_have_attribute("data-samples", "7")
    expect(page.locator("#map")).to_contain_text("90% region 0.01 m²")
    expect(page.locator("#map")).to_contain_text("another leak, relative strength 1 (25%)")
    assert page.locator("#map figcaption").evaluate("key => key.scrollHeight <= key.clientHeight")
    shot = Image.open(BytesIO(page.screenshot())).convert("RGBA")
    for x, y, end in ((1.5, 1.5, -1), (2.5, 1.5, 0), (1.5, 3.5, 0)):
        assert shot.getpixel(pixel_of(page, x, y)) == tuple(colours.GAS_RAMP[end])


def test_each_control_gives_its_one_order(page, live):
    opened(page, live)
    page.click("#start")
    assert live.next_order() == {"do": "start"}
    page.focus("#start")
    page.keyboard.press("Space")
    page.keyboard.press("ArrowLeft")
    assert live.next_order() == {"do": "stop"}
    assert live.next_order() == {"do": "key", "robot": "robot1", "key": "left"}

    def drag(start, end):
        page.mouse.move(*pixel_of(page, *start))
        target = pixel_of(page, *end)
        page.mouse.down()
        page.mouse.move(*target, steps=3)
        page.mouse.up()

    drag((4, 3), (3, 3))  # moves the view, and must not send the robot anywhere
    page.mouse.click(*pixel_of(page, 2, 1))
    goal = {"do": "go", "robot": "robot1", "x": 2, "y": 1}
    assert live.next_order() == pytest.approx(goal, abs=0.02)
    page.click("text=Drag to set pose")
    drag((2, 1), (2, 2))
    pose = goal | {"do": "place", "yaw": math.pi / 2}
    assert live.next_order() == pytest.approx(pose, abs=0.02)
    page.click("#stop")
    page.click("#start")
    assert [live.next_order(), live.next_order()] == [{"do": "stop"}, {"do": "start"}]


def test_a_page_that_lost_its_run_says_so(page, live):
    opened(page, live)
    live.end()
    expect(page.locator("#alarm")).to_contain_text("its buttons do nothing")
    expect(page.locator("#stop")).to_be_disabled()


def test_another_site_cannot_connect_even_with_the_token(page, live, tmp_path):
    (site := tmp_path / "site").mkdir()
    other = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
    page.goto(f"http://127.0.0.1:{other.server_port}/")
    attempt = """url => new Promise((done) => Object.assign(
        new WebSocket(url), {onopen: () => done("open"), onerror: () => done("refused")}))"""
    feed = live.url.replace("http", "ws").replace("/?", "/feed?")
    assert page.evaluate(attempt, feed) == "refused"
    page.goto(live.url)
    assert page.evaluate(attempt, feed) == "open"
    other.shutdown()
    other.server_close()


def test_the_report_is_one_file_that_replays_the_run(page, recorded, tmp_path):
    shutil.copy(recorded.folder / "run.mcap", tmp_path)
    run = read_run(tmp_path)
    write_report(tmp_path, beside=nosework.estimate(run.samples, run.plan, "g-gmrf", cell=0.2))
    (tmp_path / "run.mcap").unlink()
    page.goto((tmp_path / "report.html").as_uri())
    canvas = page.locator("#map > canvas")
    expect(canvas).to_have_attribute("data-samples", str(len(run.samples)))
    expect(page.locator("#beside")).to_contain_text("g-gmrf")
    expect(page.locator("#notes")).to_contain_text(recorded.note)
    expect(page.locator("#stop")).to_be_hidden()

    page.locator("#time").fill("0")
    expect(canvas).to_have_attribute("data-samples", "0")
    page.locator("#time").fill("12")
    expect(page.locator("#clock")).to_have_text("0:12 / 0:20")
    expect(canvas).not_to_have_attribute("data-samples", "0")
    assert int(canvas.get_attribute("data-samples")) <= (run.samples.t <= run.start + 12).sum()
    page.select_option("#speed", "60")
    page.click("#play")
    expect(canvas).to_have_attribute("data-samples", str(len(run.samples)))

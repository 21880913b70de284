"""Times a game's screens, and the news of 50 games at once on `woundroll serve` with its two workers. Needs Linux."""

import json
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter, process_time, sleep

from benchmarks import verdict
from benchmarks.common import app, database_url, milliseconds
from benchmarks.matrix import MARINES, TYRANIDS, stored_army
from benchmarks.serving import TAP, ask, cpu_seconds, family, serving
from webapp.game.log import key_of

UNITS, GAMES, LOG = 13, 50, 200
SECONDS, EVERY, MOVE_EVERY = 30, 2.5, 15


def _start(client, armies):
    game = client.post("/api/v1/games", json={"armies": armies}).json
    client.post(f"/api/v1/games/{game['id']}/moves", json={"id": "start", "do": "next next"})
    return game


def _cpu(client, address):
    times = []

    def work():
        began = process_time()
        assert client.get(address, headers=TAP).status_code == 200
        times.append((process_time() - began) * 1000)

    milliseconds(work, 3)
    return median(times[1:])


def screens(client, game):
    address, units = game["seats"][0], [each["id"] for each in game["units"]]
    print(f"{_cpu(client, address):5.0f} ms of CPU  the table, {UNITS} units a side")
    for count in (1, 2):
        chosen = (",".join(units[at : at + count]) for at in range(len(units)) if at % UNITS + count <= UNITS)
        times = sorted(_cpu(client, f"{address}?a={each}") for each in chosen)
        print(f"{median(times):5.0f} ms of CPU  the odds of {count} on {UNITS} enemies; at most {times[-1]:.0f} ms")


def _phone(port, game, seat, moving):
    """As the page does: it asks for news, and fetches its screen if there is any. Gives each ask's seconds."""
    rng, seen, times, end = random.Random(f"{game['id']}{seat}"), game["moves"], [], perf_counter() + SECONDS
    sleep(rng.uniform(0, EVERY))
    while (began := perf_counter()) < end:
        status, body = ask(port, f"/games/{game['id']}/news?seen={seen}")
        times.append(perf_counter() - began)
        assert status in (200, 204)
        if status == 200:
            seen = json.loads(body)["moves"]
            assert ask(port, game["seats"][seat])[0] == 200
        if moving and rng.random() < EVERY / MOVE_EVERY / 2:
            form = {**TAP, "Content-Type": "application/x-www-form-urlencoded"}
            assert ask(port, game["seats"][seat], form, f"move=cp.{seat}%3D{len(times)}")[0] == 200
        sleep(EVERY)
    return times


def news(server, port, games, moving):
    used = cpu_seconds(family(server))
    with ThreadPoolExecutor(2 * GAMES) as phones:
        asked = [phones.submit(_phone, port, game, seat, moving) for game in games for seat in (0, 1)]
        times = sorted(each * 1000 for phone in asked for each in phone.result())
    cpu = cpu_seconds(family(server)) - used
    about = f"a move every {MOVE_EVERY} s in each" if moving else f"{cpu / len(times) * 1000:.1f} ms of CPU an ask"
    print(f"{GAMES} games on two phones, {about}: {cpu / SECONDS:.0%} of a core  {verdict(cpu / SECONDS, 2)}")
    print(f"  {len(times)} asks for news; median {median(times):.1f} ms; slowest {times[-1]:.0f} ms")


def main():
    client, lists = app().test_client(), (("tyranids", TYRANIDS), ("adeptus-astartes", MARINES))
    armies = [stored_army(faction, " ".join(entries.split()[:UNITS])) for faction, entries in lists]
    games = [{**_start(client, armies), "moves": LOG} for _ in range(GAMES)]
    for number in range(1, LOG):
        client.post(f"/api/v1/games/{games[0]['id']}/moves", json={"id": str(number), "do": f"cp.0={number % 9}"})
    copy_log(games)
    screens(client, games[0])
    with tempfile.TemporaryDirectory() as folder, serving(folder, database_url()) as (server, port, _):
        for moving in (False, True):
            news(server, port, games, moving)


def copy_log(games):
    """Every game gets the first one's log."""
    store = app().extensions["store"]
    for game in games[1:]:
        for number, move in enumerate(store.moves(key_of(games[0]["id"]))):
            store.add_move(key_of(game["id"]), number, move)

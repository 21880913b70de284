"""The main job in WebKit, for players with iPhones."""

from tests.webkit import eventually, started


def test_a_player_picks_two_units_taps_a_stratagem_goes_back_and_shares(server, program, tmp_path):
    with started(program("xvfb-run"), program("WebKitWebDriver"), tmp_path) as webkit:

        def pick(typed, unit):
            webkit.type("#picker input[type=search]", typed)
            eventually(lambda: webkit.evaluate("document.querySelector('[data-found]')?.dataset.found") == typed)
            webkit.click(f"#found [value='{unit}']")

        def figure_at(part):
            """Once the address has that part, and no tap waits."""
            eventually(lambda: part in webkit.call("url") and not webkit.text(".behind"))
            return eventually(lambda: webkit.text("#figure"))

        webkit.call("window/rect", {"width": 360, "height": 780})
        webkit.call("url", {"url": server})
        webkit.click("#pick-a")
        pick("haruspex", "tyranids/haruspex")
        pick("terminator squad", "adeptus-astartes/terminator-squad")
        plain = figure_at("terminator-squad")
        webkit.click("#stratagems .rule.attacker")
        helped = figure_at("a.rules=")
        assert helped != plain
        assert webkit.evaluate("document.documentElement.scrollWidth <= innerWidth")

        webkit.click("#pick-d")
        pick("immortals", "necrons/immortals")
        assert figure_at("immortals") != helped
        webkit.call("back", {})
        eventually(lambda: "Terminator" in webkit.text("#pick-d"))
        assert figure_at("terminator-squad") == helped
        assert webkit.text("#stratagems [aria-pressed=true] .name") == "Command Re-roll"

        webkit.click("#share")
        eventually(lambda: webkit.evaluate("document.querySelector('#share-code svg') !== null"))
        *text, link = webkit.evaluate("document.getElementById('share-text').value").split("\n")
        assert text[0] == "Haruspex vs Terminator Squad"
        assert "Command Re-roll" in "".join(text)
        webkit.click("[data-copy=share-link]")
        assert eventually(lambda: webkit.text("#share-status")) == "Copied."
        webkit.call("url", {"url": link})
        assert figure_at("/") == helped

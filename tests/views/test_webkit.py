"""The main job in WebKit, for players with iPhones."""

from tests.webkit import eventually, started

SEARCH, ENTER = "#picker input[type=search]", "\ue007"


def test_a_player_picks_two_units_taps_a_stratagem_goes_back_and_shares(server, program, tmp_path):
    with started(program("xvfb-run"), program("WebKitWebDriver"), tmp_path) as webkit:

        def figure_at(part):
            """Once the address has that part, and no tap waits."""
            eventually(lambda: part in webkit.call("url") and not webkit.text(".behind"))
            return eventually(lambda: webkit.text("#figure"))

        webkit.call("window/rect", {"width": 360, "height": 780})
        webkit.call("url", {"url": server})
        webkit.click("#pick-a")
        webkit.type(SEARCH, "haruspex")
        webkit.click("[data-found=haruspex] button")
        webkit.type(SEARCH, f"terminator squad{ENTER}")
        plain = figure_at("terminator-squad")
        stratagem = webkit.text("#stratagems .rule.attacker .name")
        webkit.click("#stratagems .rule.attacker")
        helped = figure_at("a.rules=")
        assert helped != plain
        assert webkit.evaluate("document.documentElement.scrollWidth <= innerWidth")

        webkit.click("#pick-d")
        webkit.type(SEARCH, f"immortals{ENTER}")
        assert figure_at("immortals") != helped
        webkit.call("back", {})
        eventually(lambda: "Terminator" in webkit.text("#pick-d"))
        assert figure_at("terminator-squad") == helped
        assert webkit.text("#stratagems [aria-pressed=true] .name") == stratagem

        webkit.click("#share")
        eventually(lambda: webkit.evaluate("document.querySelector('#share-code svg') !== null"))
        *text, link = webkit.evaluate("document.getElementById('share-text').value").split("\n")
        assert text[0] == "Haruspex vs Terminator Squad"
        assert stratagem in "".join(text)
        webkit.click("[data-copy=share-link]")
        assert eventually(lambda: webkit.text("#share-status")) == "Copied."
        webkit.call("url", {"url": link})
        assert figure_at("/") == helped

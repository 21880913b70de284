"""GET /api/v1/ask."""

import pytest


def ask(client, text, **more):
    return client.get("/api/v1/ask", query_string={"q": text, **more})


def test_the_answer_is_that_of_the_same_odds_request(client, odds):
    answer = ask(client, "10 genestealers charge rhino on 4 wounds").json
    attacker, defender = {"unit": "Genestealers", "size": 10}, {"unit": "adeptus-astartes/rhino", "wounds_lost": 6}
    same = odds(attacker, defender, phase="fight", situation=["charged"])
    assert {key: answer[key] for key in same if key != "notes"} == {key: same[key] for key in same if key != "notes"}
    assert "Destroys Rhino" in answer["text"]
    assert "Fight" in answer["text"]
    assert "Adeptus Astartes" in answer["notes"][0]


def test_what_was_not_understood_is_in_the_warnings_and_the_text(client):
    answer = ask(client, "exocrine vs rhino frobnicated", edition=10).json
    assert "frobnicated" in answer["warnings"][0]
    assert "frobnicated" in answer["text"]
    assert "edition=10" in answer["url"]


@pytest.mark.parametrize(
    ("text", "message"), [("", "two units"), ("boyz", "two units"), ("boyz vs qwer", "“qwer”"), ("x" * 201, "200")]
)
def test_a_question_without_two_units_is_refused(client, text, message):
    response = ask(client, text)
    assert (response.status_code, response.json["error"]["field"]) == (422, "q")
    assert message in response.json["error"]["message"]

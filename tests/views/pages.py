"""Fetches a page, and gives its text."""

import html
import re


def fetch(client, address):
    response = client.get(address)
    assert response.status_code == 200, address
    return response.text


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", markup)).split())

"""`gunicorn wsgi:app` serves as `woundroll serve` does. docs/hosting.md lists the settings."""

from webapp.cli.serve import gunicorn_options
from webapp.settings import Settings

globals().update(gunicorn_options(Settings()))

FROM python:3.11-slim

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres]' \
    && useradd --system --uid 10001 woundroll \
    && install -d -o woundroll /data

USER woundroll
VOLUME /data
ENV DATABASE_URL=sqlite:////data/woundroll.sqlite WOUNDROLL_HOST=0.0.0.0 PORT=8000
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD python -c "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/healthz')"
CMD ["woundroll", "serve"]

FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv --without-pip /opt/soundalike \
    && python -m pip --python /opt/soundalike/bin/python install --no-cache-dir "/source[dask,postgres]"

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN groupadd --gid 10001 soundalike \
    && useradd --uid 10001 --gid 10001 --create-home soundalike \
    && install -d -m 700 -o soundalike -g soundalike /data /data/libraries /cache
COPY --from=build /opt/soundalike /opt/soundalike
ENV PATH=/opt/soundalike/bin:$PATH \
    SOUNDALIKE_DATA_DIR=/data \
    SOUNDALIKE_CACHE_DIR=/cache/soundalike \
    HF_HOME=/cache/huggingface
USER 10001:10001
WORKDIR /home/soundalike
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=2m \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["soundalike", "serve", "--host", "0.0.0.0"]

FROM python:3.12-slim

COPY constraints.txt /src/
RUN pip install --no-cache-dir --constraint /src/constraints.txt uv
COPY . /src
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/constraints.txt /src \
    && rm -r /src \
    && useradd --uid 10001 --home-dir /data --create-home elek

# The encoder is fetched into the volume at the first start, and compiled kernels are kept there.
ENV ELEK_HOME=/data/elek HF_HOME=/data/huggingface NUMBA_CACHE_DIR=/data/numba
USER elek
WORKDIR /data
VOLUME /data

ENTRYPOINT ["elek"]
CMD ["worker"]

# docker build .                          for a CPU
# docker build --build-arg VARIANT=cuda . for an NVIDIA GPU
ARG VARIANT=cpu

FROM python:3.12-slim AS cpu
ENV UV_TORCH_BACKEND=cpu

# torch's usual build brings CUDA's libraries. Triton needs a C compiler when it first runs.
FROM python:3.12-slim AS cuda
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -r /var/lib/apt/lists

FROM ${VARIANT}
COPY constraints.txt /src/
RUN pip install --no-cache-dir --constraint /src/constraints.txt uv
COPY . /src
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/constraints.txt \
        '/src[postgresql]' \
    && rm -r /src \
    && useradd --uid 10001 --home-dir /data --create-home elek

# The encoder is fetched into the volume at the first start, and compiled kernels are kept there.
ENV ELEK_HOME=/data/elek HF_HOME=/data/huggingface NUMBA_CACHE_DIR=/data/numba
USER 10001
WORKDIR /data
VOLUME /data

ENTRYPOINT ["elek"]
CMD ["worker"]

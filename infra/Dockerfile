# One image for the server, the scheduler and both kinds of worker.
# On Linux, PyPI's torch includes CUDA, so a GPU worker needs only the host's driver.
FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/infra/constraints.txt /src \
    && useradd --create-home --uid 1000 msdmt \
    && install --directory --owner msdmt /msdmt

USER msdmt
ENV MSDMT_HOME=/msdmt
WORKDIR /home/msdmt
CMD ["msdmt", "--help"]

# The one image of docker-compose.yml. A change to leakline's sources rebuilds only the wheel and
# the last layers. The secrets are optional; with-indexes applies them.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS system
COPY docker/with-indexes /usr/local/bin/
RUN --mount=type=secret,id=index_env \
    with-indexes apt-get update \
    && with-indexes apt-get install --yes --no-install-recommends \
        ca-certificates curl git make python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && python3 -m venv /opt/leakline/venv
ENV PATH=/opt/leakline/venv/bin:$PATH \
    LANG=C.UTF-8 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    LEAKLINE_TOOLCHAIN=/opt/leakline/toolchain


# Apart, so that other edits of pyproject.toml leave the layers below alone.
FROM system AS requirements
COPY pyproject.toml pipeline/constraints.txt /requirements/
RUN cd /requirements && python -c "import tomllib; \
print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" >list.txt


FROM system AS tools
COPY --from=requirements /requirements/list.txt /requirements/constraints.txt /tmp/installer/
RUN --mount=type=secret,id=ca_bundle --mount=type=secret,id=pip_config \
    --mount=type=secret,id=index_env \
    cd /tmp/installer && with-indexes pip install --no-cache-dir -r list.txt -c constraints.txt
# The toolchain's installer, and only the modules that it imports.
COPY pipeline/leakline/errors.py pipeline/leakline/paths.py pipeline/leakline/progress.py \
    pipeline/leakline/store.py pipeline/leakline/usage.py pipeline/leakline/disks.py \
    /tmp/installer/leakline/
COPY pipeline/leakline/tools/conda.py pipeline/leakline/tools/conda_main.py \
    pipeline/leakline/tools/download.py pipeline/leakline/tools/installation.py \
    pipeline/leakline/tools/opensta.py pipeline/leakline/tools/pypi.py \
    pipeline/leakline/tools/runner.py pipeline/leakline/tools/toolchain.py \
    pipeline/leakline/tools/confinement.py pipeline/leakline/tools/sandbox.py \
    pipeline/leakline/tools/capacity.py pipeline/leakline/tools/spike.py \
    pipeline/leakline/tools/space.py pipeline/leakline/tools/debian.py \
    pipeline/leakline/tools/ghdl.py /tmp/installer/leakline/tools/
RUN --mount=type=secret,id=ca_bundle --mount=type=secret,id=pip_config \
    --mount=type=secret,id=index_env \
    cd /tmp/installer \
    && with-indexes python -c "from leakline.tools import toolchain; toolchain.ensure_all()" \
    && ln -s "$LEAKLINE_TOOLCHAIN"/postgresql-*/bin/pg_isready /usr/local/bin/ \
    && cd / && rm -rf /tmp/installer /root/.cache


FROM system AS wheel
RUN --mount=type=secret,id=index_env \
    with-indexes apt-get update \
    && with-indexes apt-get install --yes --no-install-recommends gcc libc6-dev
WORKDIR /src
COPY . .
# Cargo goes by modification times, which say nothing across checkouts that share its cache.
RUN --mount=type=secret,id=ca_bundle --mount=type=secret,id=pip_config \
    --mount=type=secret,id=index_env --mount=type=secret,id=cargo_config,target=/.cargo/config.toml \
    --mount=type=cache,id=leakline-build,target=/root/.cache,sharing=locked \
    find pipeline/native -name '*.rs' -exec touch {} + \
    && CARGO_HOME=/root/.cache/cargo CARGO_TARGET_DIR=/root/.cache/target \
        PIP_CONSTRAINT=/src/pipeline/constraints.txt \
        with-indexes pip wheel --no-deps --wheel-dir /wheel .


FROM tools
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/leakline leakline \
    && install -d -m 700 -o leakline -g leakline /tls
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install --no-cache-dir --no-index --no-deps /wheel/*.whl
USER leakline
WORKDIR /var/lib/leakline
# Uploads and logs pass through temporary files, which belong on the volume and not in memory.
ENV LEAKLINE_CACHE=/var/lib/leakline/cache \
    TMPDIR=/var/lib/leakline
EXPOSE 8000
ENTRYPOINT ["with-indexes"]
CMD ["leakline", "serve", "--host=0.0.0.0", "--data=/var/lib/leakline/data"]

# One image for every service. From the repository's root: docker build -f deploy/Dockerfile -t rlctl:cpu .
FROM python:3.11-slim-bookworm AS libraries
# cpu or cuda. The CUDA build, which is PyPI's, takes several GB more.
ARG TORCH=cpu
ENV PATH=/opt/rlctl/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY constraints.txt pyproject.toml ./
RUN python -m venv /opt/rlctl \
    && case "$TORCH" in \
        cpu) pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch ;; \
        cuda) ;; \
        *) echo "TORCH must be cpu or cuda, not $TORCH" >&2; exit 1 ;; \
    esac \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt \
    && rm -rf /opt/rlctl/lib/*/site-packages/torch/include /opt/rlctl/lib/*/site-packages/torch/test
# What your own games need from PyPI, with spaces between.
ARG PACKAGES=""
RUN set -f && if [ -n "$PACKAGES" ]; then pip install --constraint constraints.txt $PACKAGES; fi

# Apart from the libraries, so that a change of the source leaves their layer as it is.
FROM libraries AS package
COPY . .
RUN pip install --no-deps --root /package .

FROM python:3.11-slim-bookworm
ENV PATH=/opt/rlctl/bin:$PATH NUMBA_CACHE_DIR=/var/cache/rlctl OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --user-group --create-home --no-log-init rlctl \
    && install -d -o rlctl -g rlctl /runs /secret $NUMBA_CACHE_DIR
COPY --from=libraries /opt/rlctl /opt/rlctl
COPY --from=package /package /
USER 10001:10001
WORKDIR /runs
# Brief training compiles these games' kernels, which each new container would otherwise do for itself.
ARG COMPILE="duel snake dodge connect6"
RUN scratch=$(mktemp -d) && for game in $COMPILE; do \
        XDG_STATE_HOME=$scratch rlctl train "$game" --steps 1 --set evaluator.games=2 --set league.games=2 \
            --out "$scratch/$game" || exit; \
    done && rm -r "$scratch"
ENTRYPOINT ["rlctl"]

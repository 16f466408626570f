ARG BASE
FROM ${BASE}
COPY install-pinned.sh /usr/local/bin/install-pinned
COPY packages.txt /opt/circdem/
RUN install-pinned /opt/circdem/packages.txt && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:${PATH} LANG=C.UTF-8 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
COPY install-wheels.sh /usr/local/bin/install-wheels
COPY wheels /opt/circdem/wheels
RUN install-wheels /opt/circdem/wheels
COPY entrypoint.sh *.py /opt/circdem/
# Otherwise the order of a set, and whatever is computed in that order, differs between runs.
ENV PYTHONHASHSEED=0
ENTRYPOINT ["/opt/circdem/entrypoint.sh", "/opt/venv/bin/python", "/opt/circdem/runner.py"]

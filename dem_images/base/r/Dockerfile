ARG BASE
FROM ${BASE}
COPY install-pinned.sh /usr/local/bin/install-pinned
COPY packages.txt /opt/circdem/
RUN install-pinned /opt/circdem/packages.txt
COPY entrypoint.sh *.R /opt/circdem/
ENV LANG=C.UTF-8 TZ=UTC OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["/opt/circdem/entrypoint.sh", "Rscript", "--no-init-file", "/opt/circdem/runner.R"]

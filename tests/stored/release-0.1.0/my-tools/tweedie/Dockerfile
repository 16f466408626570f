ARG BASE
FROM ${BASE}
COPY packages.txt /opt/circdem/tool/
RUN install-pinned /opt/circdem/tool/packages.txt
COPY *.R /opt/circdem/tool/

ARG BASE
FROM ${BASE}
COPY *.R /opt/circdem/tool/

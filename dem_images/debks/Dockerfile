ARG BASE
FROM ${BASE}
COPY *.py /opt/circdem/tool/

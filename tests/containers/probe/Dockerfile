ARG BASE
FROM ${BASE}
COPY adapter.R /opt/circdem/tool/

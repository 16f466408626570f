ARG BASE
FROM ${BASE}
COPY adapter.py /opt/circdem/tool/

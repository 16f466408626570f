ARG BASE
FROM ${BASE}
COPY adapter.py /opt/circdem/tool/
COPY circdem_eb /opt/circdem/tool/circdem_eb

ARG BASE
FROM ${BASE}
COPY wheels /opt/circdem/wheels
RUN install-wheels /opt/circdem/wheels
# PyDESeq2 imports matplotlib, which needs a folder that it can write to.
ENV MPLCONFIGDIR=/tmp/matplotlib
COPY adapter.py /opt/circdem/tool/

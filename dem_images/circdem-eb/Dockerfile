ARG BASE
FROM ${BASE}
# By default glibc returns each large array to the system, and faulting it in again takes a sixth of the time.
ENV MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728
COPY adapter.py /opt/circdem/tool/
COPY circdem_eb /opt/circdem/tool/circdem_eb

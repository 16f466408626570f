ARG BASE
FROM ${BASE}
COPY main.py /
ENTRYPOINT ["python3", "/main.py"]

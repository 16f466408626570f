ARG BASE
FROM ${BASE}
COPY packages.txt /opt/circdem/tool/
RUN install-pinned /opt/circdem/tool/packages.txt
ENTRYPOINT ["Rscript", "-e", "setwd('/src'); found <- lintr::lint_dir(); print(found); quit(status = length(found) > 0)"]

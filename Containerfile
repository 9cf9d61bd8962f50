# The image of the Kubernetes executor's Jobs, and one to run osc itself in.
ARG BASE=docker.io/library/debian:12-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates libnss-wrapper openssh-client python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY osc /source/osc
COPY playbooks /source/playbooks
COPY templates /source/templates
RUN python3 -m venv /opt/osc \
    && /opt/osc/bin/pip install --no-cache-dir --constraint=/source/requirements.lock '/source[kubernetes]'
COPY container/osc /usr/local/bin/osc

# Any user will do. This one, like those that OpenShift picks, is not in /etc/passwd.
USER 1001
ENV HOME=/tmp/home
WORKDIR /tmp
CMD ["osc", "--help"]

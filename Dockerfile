# docs/hosting.md says how to run this image behind HTTPS.
FROM python:3.15-slim

WORKDIR /source
COPY pyproject.toml requirements.txt README.md app.py ./
COPY .streamlit/config.toml .streamlit/config.toml
COPY pages pages
COPY ensemble_core ensemble_core
COPY ensemble_tables ensemble_tables
COPY ensemble_ui ensemble_ui
RUN pip install --no-cache-dir . && useradd --create-home playground

USER playground
WORKDIR /home/playground
# The records of live classes are kept under the home folder, and must outlive a container.
VOLUME /home/playground
EXPOSE 8501
# This address is the container's own. `docker run --publish` decides who can reach it.
ENTRYPOINT ["ensemble-playground", "--server.address", "0.0.0.0", "--server.headless", "true"]

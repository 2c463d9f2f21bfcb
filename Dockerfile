FROM python:3.11-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint requirements.lock . \
    && useradd --system --create-home tamis \
    && install --directory --owner tamis /data

USER tamis
WORKDIR /data
ENV TAMIS_DATA_DIR=/data HF_HOME=/data/huggingface
EXPOSE 8000
CMD ["tamis", "serve", "--host", "0.0.0.0", "--port", "8000"]

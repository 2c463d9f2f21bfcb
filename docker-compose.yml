# The team deployment. docs/deployment.md says what to put in .env.

x-tamis: &tamis
  build: .
  image: tamis:local
  init: true
  restart: unless-stopped
  volumes:
    - data:/data
  environment:
    TAMIS_DATABASE_URL: postgresql://tamis@postgres:5432/tamis
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    TAMIS_REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis:6379/0
    TAMIS_PUBLIC_URL: ${TAMIS_PUBLIC_URL:-http://127.0.0.1:8000}
    # The port is published on loopback only, so whatever reaches it is your own proxy.
    FORWARDED_ALLOW_IPS: 127.0.0.1,172.16.0.0/12,192.168.0.0/16
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *tamis
  healthcheck:
    test: [CMD, tamis, ping]
    interval: 30s
    timeout: 20s
    start_period: 60s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: tamis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tamis]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep PONG"]
      interval: 5s
      retries: 20

  migrate:
    <<: *tamis
    command: [tamis, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *tamis
    command: [tamis, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  quick:
    <<: *worker
    command: [tamis, worker, --queue, quick]

  bulk:
    <<: *worker
    command: [tamis, worker, --queue, bulk]

  deep:
    <<: *worker
    command: [tamis, worker, --queue, deep]

  gpu:
    <<: *worker
    profiles: [gpu]
    command: [tamis, worker, --queue, deep, --queue, bulk]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  data:
  postgres:
  redis:

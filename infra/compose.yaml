# Prefect on PostgreSQL, a Dask cluster, and MSDMT's deployments. See docs/operations.md.
# Only the Prefect UI is published, and only on loopback.

x-msdmt: &msdmt
  image: msdmt:local
  build: {context: .., dockerfile: infra/Dockerfile}
  restart: unless-stopped
  init: true

x-private: &private
  DO_NOT_TRACK: "1"
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

x-worker: &worker
  <<: *msdmt
  environment: *private
  volumes: ["home:/msdmt"]
  networks: [cluster]
  depends_on: [scheduler]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in infra/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 3s
      retries: 40

  prefect:
    <<: *msdmt
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      <<: *private
      PREFECT_SERVER_API_AUTH_STRING: msdmt:${PREFECT_PASSWORD:?set it in infra/.env}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?set it in infra/.env}
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/msdmt/ui
    ports: ["127.0.0.1:4200:4200"]
    networks: [database, cluster, outside]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]
      interval: 5s
      retries: 40

  scheduler:
    <<: *msdmt
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    environment: *private
    networks: [cluster]

  cpu-worker:
    <<: *worker
    command: [msdmt, worker, --scheduler, "tcp://scheduler:8786"]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: [msdmt, worker, --scheduler, "tcp://scheduler:8786", --gpus, --fits-per-gpu, "${FITS_PER_GPU:-2}"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  flows:
    <<: *msdmt
    command: [msdmt, serve, --scheduler, "tcp://scheduler:8786", --config, "${SERVE_CONFIG:-/dev/null}"]
    environment:
      <<: *private
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: msdmt:${PREFECT_PASSWORD:?set it in infra/.env}
      WANDB_MODE: ${WANDB_MODE:-offline}
      WANDB_API_KEY: ${WANDB_API_KEY:-}
    volumes: ["home:/msdmt", "${LOGS:-./logs}:/logs:ro"]
    networks: [cluster, outside]
    depends_on:
      prefect: {condition: service_healthy}
      cpu-worker: {condition: service_started}

networks:
  database: {internal: true}
  cluster: {internal: true}
  outside: {}

volumes:
  database: {}
  home: {}

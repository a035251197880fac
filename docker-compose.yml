# cp .env.example .env, set its two passwords between the single quotes, then: docker compose up -d --build

x-judgeforge: &judgeforge
  build: .
  restart: unless-stopped
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    JUDGEFORGE_HOME: /data
    DATABASE_URL: postgresql://judgeforge@postgres:5432/judgeforge
    # Apart from the address, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    # Without it, the OIDC_ variables of .env or an account, the web service refuses to start.
    APP_PASSWORD: ${APP_PASSWORD:-}
    # Links and the OpenID redirect address name the host's port, not the container's.
    JUDGEFORGE_PUBLIC_URL: ${JUDGEFORGE_PUBLIC_URL:-http://localhost:${WEB_PORT:-8080}}
  extra_hosts:
    - host.docker.internal:host-gateway  # for Ollama or LM Studio on the host
  volumes:
    - secrets:/data  # shared, so that a key pasted into the web page opens in the workers
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, shared_buffers=256MB, -c, work_mem=16MB, -c, random_page_cost=1.1]
    shm_size: 512m
    environment:
      POSTGRES_USER: judgeforge
      POSTGRES_DB: judgeforge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5433}:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, judgeforge]
      interval: 5s
      retries: 20

  web:
    <<: *judgeforge
    ports:
      - ${WEB_PORT:-8080}:8080
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/api/health', timeout=5)"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *judgeforge
    command: [judgeforge, worker]
    stop_grace_period: 20s
    deploy:
      replicas: ${WORKERS:-1}
    healthcheck:
      test: [CMD, judgeforge, status]
      interval: 60s
      timeout: 30s
      start_period: 60s

volumes:
  postgres:
  secrets:

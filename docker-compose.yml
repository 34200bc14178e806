# docs/deployment.md says what to put in .env.
name: soundalike

x-soundalike: &soundalike
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &rotated
    driver: local

x-audio: &audio
  type: bind
  source: ${AUDIO_DIR:?set AUDIO_DIR to your folder of sounds}
  target: /audio
  read_only: true
  bind:
    create_host_path: false

services:
  api:
    <<: *soundalike
    environment:
      # Outside the URL, a password may hold any character.
      SOUNDALIKE_DATABASE_URL: postgresql://soundalike@postgres/soundalike
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a secret of your own}
      SOUNDALIKE_INGEST_ROOTS: /audio
      SOUNDALIKE_ADMIN_TOKEN: ${SOUNDALIKE_ADMIN_TOKEN:-}
      SOUNDALIKE_READ_TOKEN: ${SOUNDALIKE_READ_TOKEN:-}
      SOUNDALIKE_ALLOWED_HOSTS: ${SOUNDALIKE_ALLOWED_HOSTS:-}
      SOUNDALIKE_SCHEDULER: ${SOUNDALIKE_SCHEDULER:-}
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes:
      - *audio
      - data:/data
      - libraries:/data/libraries
      - cache:/cache
    networks: [database, cluster]
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *rotated
    environment:
      POSTGRES_USER: soundalike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a secret of your own}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=soundalike]
      interval: 5s
      start_period: 1m

  # Dask runs whatever it is sent, so it gets no published port, no token and no way to the database.
  scheduler:
    <<: *soundalike
    profiles: [dask]
    command: [dask, scheduler, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    networks: [cluster]
    healthcheck:
      disable: true

  worker:
    <<: *soundalike
    profiles: [dask]
    command:
      [dask, worker, "tcp://scheduler:8786", --nthreads, "${WORKER_THREADS:-2}",
       --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    volumes:
      - *audio
      - libraries:/data/libraries:ro
      - worker-cache:/cache
    networks: [cluster]
    depends_on: [scheduler]
    deploy:
      replicas: 2
    healthcheck:
      disable: true

networks:
  database:
    internal: true
  cluster:

volumes:
  data:
  libraries:
  cache:
  worker-cache:
  postgres:

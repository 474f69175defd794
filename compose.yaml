# One process:  HITGRID_API_KEY=... docker compose up
# A cluster:    HITGRID_API_KEY=... RAY_AUTH_TOKEN=... POSTGRES_PASSWORD=... docker compose up gateway
x-hardened: &hardened
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true
  restart: unless-stopped

x-settings: &settings
  HITGRID_API_KEY: ${HITGRID_API_KEY:?set it to a long random key}
  HITGRID_READ_KEY: ${HITGRID_READ_KEY:-}
  HITGRID_TOKEN_SECRET: ${HITGRID_TOKEN_SECRET:-}
  HITGRID_CORS_ORIGIN: ${HITGRID_CORS_ORIGIN:-}
  HITGRID_LOG_FORMAT: json

# Compose would ask for a `:?` variable even with the profile off. The programs refuse empty ones.
x-member: &member
  HITGRID_RAY: head:6379
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:-}
  PGPASSWORD: ${POSTGRES_PASSWORD:-}
  RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES: 2000000000 # within shm_size

x-ray: &ray
  <<: *hardened
  profiles: [cluster]
  build:
    context: .
    args:
      EXTRAS: cluster
  init: true
  shm_size: 2g # Ray's object store, through which long lists of events and of worlds pass

x-node: &node
  <<: *ray
  environment: *member
  networks: [private]
  healthcheck:
    disable: true # the image's asks a server

services:
  hitgrid:
    <<: *hardened
    build: .
    image: hitgrid
    environment: *settings
    ports:
      - 127.0.0.1:8000:8000 # plain HTTP: publish it through a proxy that adds TLS
    volumes:
      - data:/data

  postgres:
    profiles: [cluster]
    image: postgres:15
    environment:
      POSTGRES_USER: hitgrid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    networks: [private]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hitgrid]
      interval: 2s
      retries: 30
    restart: unless-stopped

  head:
    <<: *node
    command: [node, --head, --hosts=0]

  node:
    <<: *node
    command: [node, --hosts=2]
    depends_on: [head]
    deploy:
      replicas: 2

  gateway:
    <<: *ray
    # A gateway joins through a node beside it, which need hold no worlds.
    entrypoint: [sh, -c, "hitgrid node --hosts=0 & exec hitgrid serve"]
    environment:
      <<: [*settings, *member]
      HITGRID_STORE: postgresql://hitgrid@postgres/hitgrid
    networks: [default, private]
    ports:
      - 127.0.0.1:8001:8000
    depends_on:
      postgres:
        condition: service_healthy
      node:
        condition: service_started

networks:
  private:
    internal: true

volumes:
  data:
  database:

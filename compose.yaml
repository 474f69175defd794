# HITGRID_API_KEY=... docker compose up
services:
  hitgrid:
    build: .
    image: hitgrid
    environment:
      HITGRID_API_KEY: ${HITGRID_API_KEY:?set it to a long random key}
      HITGRID_READ_KEY: ${HITGRID_READ_KEY:-}
      HITGRID_CORS_ORIGIN: ${HITGRID_CORS_ORIGIN:-}
      HITGRID_LOG_FORMAT: json
    ports:
      - 127.0.0.1:8000:8000 # plain HTTP: publish it through a proxy that adds TLS
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped

volumes:
  data:

services:
  whytree:
    build:
      context: .
      dockerfile: service/Dockerfile
      target: serve
    # No key is needed because the port is published on loopback only. To publish it further, set
    # WHYTREE_API_KEY, and put the name that clients will use in WHYTREE_ALLOWED_HOSTS.
    command:
      - serve
      - /app/models
      - --no-auth
      - --allowed-hosts
      - localhost,127.0.0.1,whytree,${WHYTREE_ALLOWED_HOSTS:-}
    environment:
      - WHYTREE_API_KEY # without a value, so that an unset key stays unset: an empty one is refused
      # To log decisions, which holds personal data, uncomment this:
      # - WHYTREE_LOG_DECISIONS=/mnt/decisions
      # For gRPC, uncomment this and its port:
      # - WHYTREE_GRPC_PORT=8081
    ports:
      - "127.0.0.1:8080:8080"
      # - "127.0.0.1:8081:8081"
    volumes:
      - ./models:/app/models:ro
      - decisions:/mnt/decisions
    depends_on:
      prepare-volume: {condition: service_completed_successfully}
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/v2/health/ready')"]
      interval: 10s
      timeout: 3s
      start_period: 10s

  # A new volume belongs to root, and the service runs as user 1000.
  prepare-volume:
    image: python:3.11-slim
    command: [chown, "1000:1000", /mnt/decisions]
    volumes:
      - decisions:/mnt/decisions
    network_mode: none
    read_only: true
    cap_drop: [ALL]
    cap_add: [CHOWN]

volumes:
  decisions:

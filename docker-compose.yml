# The service, Prometheus, Grafana and demo traffic. Every port is published on loopback only.
name: earscape

x-earscape: &earscape
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  key:
    <<: *earscape
    # Makes a random API key the first time, which the other containers read from the volume.
    entrypoint: [sh, -c]
    command:
      - test -s /keys/api_key || python -c "import secrets; print(secrets.token_hex(24))" > /keys/api_key
    healthcheck: {disable: true}
    volumes: ["keys:/keys"]

  earscape:
    <<: *earscape
    depends_on:
      key: {condition: service_completed_successfully}
    environment:
      EARSCAPE_API_KEYS_FILE: /keys/api_key
      EARSCAPE_METRICS_PORT: "9100"  # for Prometheus, and not published
      EARSCAPE_COUNTRY: ${EARSCAPE_COUNTRY:-}
    ports: ["127.0.0.1:8000:8000", "127.0.0.1:50051:50051"]
    # Large uploads are spooled to /tmp, so it is a volume on disk and not memory.
    volumes: ["keys:/keys:ro", "/tmp"]
    stop_grace_period: 30s
    restart: unless-stopped

  demo:
    <<: *earscape
    depends_on:
      earscape: {condition: service_healthy}
    entrypoint: [python, /demo/demo_traffic.py]
    command: ["earscape:8000", "earscape:50051", /keys/api_key, /demo/samples]
    healthcheck: {disable: true}
    init: true
    volumes:
      - keys:/keys:ro
      - ./docker/demo_traffic.py:/demo/demo_traffic.py:ro
      - ./samples:/demo/samples:ro

  # `docker compose --profile watch up watch review` follows ./recordings, and serves its events.
  watch:
    <<: *earscape
    profiles: [watch]
    depends_on:
      key: {condition: service_completed_successfully}
    command: watch ${WATCH_SOURCES:-/recordings} --store /data/store
    environment:
      EARSCAPE_API_KEYS_FILE: /keys/api_key
      EARSCAPE_MODELS: /data/models
      EARSCAPE_NOTIFY: ${WATCH_NOTIFY:-}
    healthcheck: {disable: true}
    volumes: ["keys:/keys:ro", "data:/data", "${WATCH_FOLDER:-./recordings}:/recordings:ro", "/tmp"]
    stop_grace_period: 30s
    restart: unless-stopped

  review:
    <<: *earscape
    profiles: [watch]
    # Adapting needs what the default image leaves out.
    build: {context: ., args: {LEAVE_OUT: /dev/null}}
    depends_on: [watch]
    command: [review, --store, /data/store]
    environment:
      EARSCAPE_API_KEYS_FILE: /keys/api_key
      EARSCAPE_MODELS: /data/models
    healthcheck: {disable: true}
    ports: ["127.0.0.1:8001:8001"]
    volumes: ["keys:/keys:ro", "data:/data", "/tmp"]
    restart: unless-stopped  # also until the watcher has made the store

  prometheus:
    image: prom/prometheus:v3.5.0
    # It asks for no key, so it is not published. Grafana reaches it inside the network.
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    depends_on:
      key: {condition: service_completed_successfully}
      prometheus: {condition: service_started}
    environment:
      # Even a viewer can run any query, so the user `admin` signs in with the API key.
      GF_SECURITY_ADMIN_PASSWORD__FILE: /keys/api_key
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/latency.json
      # Each of these would call another host.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - keys:/keys:ro
      - ./docker/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./docker/grafana/dashboards:/dashboards:ro
    restart: unless-stopped

volumes:
  data:
  keys:
  prometheus:

global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: earscape
    authorization:
      credentials_file: /keys/api_key
    static_configs:
      - targets: ["earscape:8000"]

global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: earscape
    static_configs:
      - targets: ["earscape:9100"]

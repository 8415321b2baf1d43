# An example. Make the key with: orderd key create prometheus --role metrics > orderd-key
rule_files: [alerts.yml]
scrape_configs:
  - job_name: orderd
    authorization: { credentials_file: orderd-key }
    static_configs:
      - targets: ["127.0.0.1:8080"]

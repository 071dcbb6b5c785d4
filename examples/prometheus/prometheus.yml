rule_files: [alerts.yml]

scrape_configs:
  - job_name: postrider
    scrape_interval: 15s
    # The file holds the secret of a client with readOnly: true.
    authorization: { credentials_file: postrider.secret }
    # List every node, not a load balancer: each counts its own work.
    static_configs:
      - targets: ["127.0.0.1:8080"]

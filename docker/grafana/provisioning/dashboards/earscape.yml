apiVersion: 1
providers:
  - name: Earscape
    type: file
    options:
      path: /dashboards

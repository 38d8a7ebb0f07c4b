deployments:
  - name: nightly
    entrypoint: repricing.py:reprice_books
    tags: [pricing]
    schedules:
      - cron: "0 5 * * *"
        timezone: Europe/London
    work_pool:
      name: default
